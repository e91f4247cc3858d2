//! `localeCompare`, by ICU.

use icu_collator::options::{AlternateHandling, CaseLevel, CollatorOptions, Strength};
use icu_collator::preferences::{CollationCaseFirst, CollationNumericOrdering};
use icu_collator::{Collator, CollatorBorrowed, CollatorPreferences};
use icu_locale_core::Locale;
use rquickjs::function::Func;
use rquickjs::{Ctx, Exception, Function, Object, Result};
use serde::Deserialize;

use crate::worker::Fallible;

pub(super) fn define(host: &Object) -> Result<()> {
    host.set("createCollator", Func::from(create_collator))
}

/// The locale, and those options of `Intl.Collator` that can be honoured. Any other is refused.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Settings {
    locale: Option<String>,
    numeric: Option<bool>,
    sensitivity: Option<Sensitivity>,
    case_first: Option<CaseFirst>,
    ignore_punctuation: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Sensitivity {
    Base,
    Accent,
    Case,
    Variant,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum CaseFirst {
    Upper,
    Lower,
    False,
}

fn create_collator(ctx: Ctx, settings: String) -> Result<Function> {
    let collator = collator_for(&settings)
        .map_err(|error| Exception::throw_range(&ctx, &format!("localeCompare cannot do that: {error}")))?;
    Function::new(ctx, move |left: String, right: String| collator.compare(&left, &right) as i32)
}

fn collator_for(settings: &str) -> Fallible<CollatorBorrowed<'static>> {
    let settings: Settings = serde_json::from_value(serde_json::from_str(settings)?)?;
    let name = settings.locale.as_deref().unwrap_or("en");
    let locale: Locale = name.parse().map_err(|_| format!("{name:?} is not a locale"))?;

    let mut preferences = CollatorPreferences::from(locale);
    if let Some(numeric) = settings.numeric {
        preferences.numeric_ordering =
            Some(if numeric { CollationNumericOrdering::True } else { CollationNumericOrdering::False });
    }
    if let Some(case_first) = settings.case_first {
        preferences.case_first = Some(match case_first {
            CaseFirst::Upper => CollationCaseFirst::Upper,
            CaseFirst::Lower => CollationCaseFirst::Lower,
            CaseFirst::False => CollationCaseFirst::False,
        });
    }

    let mut options = CollatorOptions::default();
    (options.strength, options.case_level) = match settings.sensitivity {
        Some(Sensitivity::Base) => (Some(Strength::Primary), None),
        Some(Sensitivity::Accent) => (Some(Strength::Secondary), None),
        Some(Sensitivity::Case) => (Some(Strength::Primary), Some(CaseLevel::On)),
        Some(Sensitivity::Variant) | None => (None, None),
    };
    options.alternate_handling = settings
        .ignore_punctuation
        .map(|ignore| if ignore { AlternateHandling::Shifted } else { AlternateHandling::NonIgnorable });
    Ok(Collator::try_new(preferences, options).map_err(|error| error.to_string())?)
}
