//! Text that is refused as it outgrows the limit on a value, rather than after it has been built.

use toolwright_model::{Limit, Limits, Result};

pub(crate) struct BoundedText<'a> {
    text: String,
    limits: &'a Limits,
    /// Starts the message of the error: "the output".
    subject: &'static str,
}

impl<'a> BoundedText<'a> {
    pub(crate) fn new(limits: &'a Limits, subject: &'static str) -> Self {
        Self { text: String::new(), limits, subject }
    }

    pub(crate) fn push(&mut self, text: &str) -> Result<()> {
        self.limits.check(Limit::ValueMb, self.text.len() + text.len(), self.subject)?;
        self.text.push_str(text);
        Ok(())
    }

    pub(crate) fn finish(self) -> String {
        self.text
    }
}

/// A step's output, made of these pieces.
pub(crate) fn join(pieces: impl IntoIterator<Item: AsRef<str>>, separator: &str, limits: &Limits) -> Result<String> {
    let mut joined = BoundedText::new(limits, "the output");
    for (index, piece) in pieces.into_iter().enumerate() {
        joined.push(if index == 0 { "" } else { separator })?;
        joined.push(piece.as_ref())?;
    }
    Ok(joined.finish())
}
