//! How a question's options are put to a person, and what their words then mean. It is the same at every door.

use serde_json::{Value, json};

use crate::wait::{Question, Suggestion};

impl Question {
    /// One line for each option.
    pub fn option_lines(&self) -> Vec<String> {
        let is_numbered = self.is_numbered();
        let line = |(index, option): (usize, &Suggestion)| {
            let marker = if is_numbered { format!("{}.", index + 1) } else { "-".into() };
            let about = option.description.iter().filter(|text| !text.is_empty()).map(|text| format!(": {text}"));
            // A line break would let one option pose as two.
            format!("{marker} {}{}", option.label, about.collect::<String>()).replace(['\r', '\n'], " ")
        };
        self.suggestions().iter().enumerate().map(line).collect()
    }

    /// What may be typed, unless that is simply the answer.
    pub fn advice(&self) -> Option<&'static str> {
        match (self.is_numbered(), self.is_skippable) {
            (true, true) => Some("a number, your own words, or nothing to skip"),
            (true, false) => Some("a number, or your own words"),
            (false, true) => Some("leave it empty to skip"),
            (false, false) => None,
        }
    }

    /// An item of what `answer_ask` takes. An option's number stands for its label, and a blank skips if it may.
    pub fn respond(&self, typed: &str) -> Value {
        if self.is_skippable && Self::is_blank(typed) {
            return json!({"questionId": self.id, "isSkipped": true});
        }
        let picked = (1..).zip(self.suggestions()).find(|(number, _): &(usize, _)| number.to_string() == typed.trim());
        let answer = picked.filter(|_| self.is_numbered()).map_or(typed, |(_, option)| &option.label);
        json!({"questionId": self.id, "isSkipped": false, "answer": answer})
    }

    /// A byte order mark counts as space, as it does in JavaScript.
    pub fn is_blank(answer: &str) -> bool {
        answer.chars().all(|character| character.is_whitespace() || character == '\u{feff}')
    }

    /// Among options such as 2, 4 and 8, a typed 2 must mean 2.
    fn is_numbered(&self) -> bool {
        let (options, is_number) =
            (self.suggestions(), |option: &Suggestion| option.label.trim().parse::<u64>().is_ok());
        !options.is_empty() && !options.iter().any(is_number)
    }

    fn suggestions(&self) -> &[Suggestion] {
        self.options.as_deref().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offering(labels: &[&str]) -> Question {
        let option = |label: &&str| Suggestion { id: label.to_string(), label: label.to_string(), description: None };
        Question { id: "q".into(), options: Some(labels.iter().map(option).collect()), ..Question::default() }
    }

    #[test]
    fn a_number_picks_its_label_and_anything_else_is_kept() {
        let question = offering(&["Red", "Dark\nblue"]);
        assert_eq!(question.option_lines(), ["1. Red", "2. Dark blue"]);
        for (typed, answer) in
            [(" 1 ", "Red"), ("2", "Dark\nblue"), ("3", "3"), ("0", "0"), ("+1", "+1"), (" a ", " a ")]
        {
            assert_eq!(question.respond(typed)["answer"], answer);
        }
    }

    #[test]
    fn options_that_are_numbers_are_not_numbered() {
        let question = offering(&["2", "4", "all"]);
        assert_eq!(question.option_lines(), ["- 2", "- 4", "- all"]);
        assert_eq!(question.respond("2")["answer"], "2");
    }

    #[test]
    fn a_blank_skips_only_what_may_be_skipped() {
        assert_eq!(offering(&[]).respond(" ")["isSkipped"], false);
        let optional = Question { is_skippable: true, ..offering(&[]) };
        assert_eq!(optional.respond(" "), json!({"questionId": "q", "isSkipped": true}));
    }
}
