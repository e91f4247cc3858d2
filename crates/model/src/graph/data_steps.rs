//! The steps that only work on text: `transform`, `guard` and `retrieve_facts`.

use serde::{Deserialize, Serialize};

use crate::diagnostic::excerpt;
use crate::expression::Interpolation;
use crate::readers::Integer;
use crate::template::Template;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Transform {
    /// Names an [`Operation`].
    pub op: Interpolation,
    pub count: Integer,
    pub separator: Interpolation,
    pub path: Interpolation,
    pub sort_by: Interpolation,
    pub order: Interpolation,
    pub fields: Interpolation,
    pub template: Option<Template>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Operation {
    #[default]
    Identity,
    Uppercase,
    Lowercase,
    Trim,
    Count,
    CountWords,
    Take,
    TakeLast,
    Distinct,
    ReverseLines,
    Split,
    Join,
    JsonExtract,
    JsonParse,
    Template,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Guard {
    /// Names a [`Check`].
    pub check: Interpolation,
    pub pattern: Interpolation,
    pub max: Interpolation,
    pub keyword: Interpolation,
    pub on_fail: Interpolation,
    /// The id of a step. There is none if it comes out blank.
    pub branch_target: Interpolation,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Check {
    #[default]
    NotEmpty,
    JsonValid,
    Regex,
    MaxLength,
    Contains,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RetrieveFacts {
    pub query: Interpolation,
    pub top_k: Integer,
    pub delimiter: Interpolation,
    /// Used if the input has none.
    pub facts: Interpolation,
}

/// The value of a parameter that is one of a few words. Blank text is the default, and the error is a whole message.
pub fn read_choice<T>(parameter: &str, text: &str) -> Result<T, String>
where
    T: Default + std::str::FromStr + strum::VariantNames,
{
    match text.trim() {
        "" => Ok(T::default()),
        word => word
            .parse()
            .map_err(|_| format!("`{parameter}` is {:?}, not one of {}", excerpt(word), T::VARIANTS.join(", "))),
    }
}

/// The `max` of a guard. The error is a whole message.
pub fn read_max_length(text: &str) -> Result<usize, String> {
    let max = text.trim().parse().ok().filter(|max| *max > 0);
    max.ok_or_else(|| format!("`max` must be a whole number above 0, not {:?}", excerpt(text)))
}
