//! How GitHub, Stripe and Standard Webhooks sign a request, and how each names a delivery.

use aws_lc_rs::constant_time::verify_slices_are_equal;
use aws_lc_rs::hmac;
use aws_lc_rs::signature::{ED25519, UnparsedPublicKey};
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};
use serde::Deserialize;
use toolwright_model::trigger::Scheme;
use toolwright_model::{ContentHash, Error, ErrorCode, Result, Timestamp};

/// How far a signed time may be from ours. It is the default of both Stripe's libraries and Standard Webhooks'.
const TOLERANCE_SECONDS: u64 = 300;

/// A sender that is changing its key signs with two. Each that is tried against a public key costs a pass over the body.
const MOST_SIGNATURES: usize = 8;

pub(super) struct Request<'a, 'r> {
    pub header: &'a (dyn Fn(&str) -> Option<&'r str> + Sync),
    pub body: &'a [u8],
}

#[derive(Debug, PartialEq)]
pub(super) struct Verified {
    /// The same each time that it is sent again.
    pub id: String,
    /// Its type, or nothing if it has none.
    pub event: String,
}

/// What the JSON bodies of Stripe and of Standard Webhooks have at the top.
#[derive(Default, Deserialize)]
struct Envelope {
    id: Option<String>,
    r#type: Option<String>,
}

pub(super) fn verify(scheme: Scheme, secret: &str, request: &Request<'_, '_>, now: Timestamp) -> Result<Verified> {
    let envelope = || serde_json::from_slice::<Envelope>(request.body).unwrap_or_default();
    let optional = |name| (request.header)(name).map(String::from);
    let (id, event) = match scheme {
        Scheme::Github => {
            github(secret, request).map(|()| (optional("X-GitHub-Delivery"), optional("X-GitHub-Event")))?
        }
        Scheme::Stripe => stripe(secret, request, now).map(|()| envelope()).map(|sent| (sent.id, sent.r#type))?,
        Scheme::Standard => standard(secret, request, now).map(|()| (optional("webhook-id"), envelope().r#type))?,
    };
    let id = id.filter(|id| !id.is_empty()).unwrap_or_else(|| ContentHash::of(request.body).as_str().into());
    Ok(Verified { id, event: event.unwrap_or_default() })
}

/// The `webhook-signature` of Standard Webhooks.
pub(crate) fn sign(key: &[u8], id: &str, seconds: &str, body: &[u8]) -> String {
    format!("v1,{}", BASE64_STANDARD.encode(mac(key, &[id.as_bytes(), seconds.as_bytes(), body])))
}

/// Standard Webhooks writes a key in base64, after a prefix that may be left out.
pub(crate) fn standard_key(secret: &str) -> Option<Vec<u8>> {
    let encoded = secret.strip_prefix("whsec_").or(secret.strip_prefix("whpk_")).unwrap_or(secret);
    BASE64_STANDARD_NO_PAD.decode(encoded.trim_end_matches('=')).ok().filter(|key| !key.is_empty())
}

fn github(secret: &str, request: &Request<'_, '_>) -> Result<()> {
    let given = request.required("X-Hub-Signature-256")?.strip_prefix("sha256=");
    any_is(&mac(secret.as_bytes(), &[request.body]), given.and_then(|given| hex::decode(given).ok()))
}

/// The key is the secret's text, `whsec_` and all. Schemes other than `v1` are passed over, lest one be a downgrade.
fn stripe(secret: &str, request: &Request<'_, '_>, now: Timestamp) -> Result<()> {
    let parts = request.required("Stripe-Signature")?.split(',').filter_map(|part| part.trim().split_once('='));
    let named = |wanted| parts.clone().filter_map(move |(name, value)| (name == wanted).then_some(value));
    let seconds = named("t").next().unwrap_or_default();
    let given = named("v1").filter_map(|given| hex::decode(given).ok());
    any_is(&mac(secret.as_bytes(), &[seconds.as_bytes(), request.body]), given)?;
    check_time(seconds, now)
}

fn standard(secret: &str, request: &Request<'_, '_>, now: Timestamp) -> Result<()> {
    let (id, seconds) = (request.required("webhook-id")?, request.required("webhook-timestamp")?);
    let (signatures, signed) =
        (request.required("webhook-signature")?, [id.as_bytes(), seconds.as_bytes(), request.body]);
    let versioned = |version| {
        let encoded = signatures.split(' ').filter_map(move |given| given.strip_prefix(version));
        encoded.take(MOST_SIGNATURES).filter_map(|given| BASE64_STANDARD.decode(given).ok())
    };
    let key = standard_key(secret).ok_or_else(|| {
        Error::new(ErrorCode::Unavailable, "this webhook's secret is not `whsec_` or `whpk_` followed by base64")
    })?;
    if secret.starts_with("whpk_") {
        let (key, message) = (UnparsedPublicKey::new(&ED25519, key), signed.join(&b'.'));
        versioned("v1a,").find(|given| key.verify(&message, given).is_ok()).ok_or_else(mismatch)?;
    } else {
        any_is(&mac(&key, &signed), versioned("v1,"))?;
    }
    check_time(seconds, now)
}

impl<'r> Request<'_, 'r> {
    fn required(&self, name: &str) -> Result<&'r str> {
        (self.header)(name).ok_or_else(|| Error::new(ErrorCode::Unauthorized, format!("the header {name} is missing")))
    }
}

/// HMAC-SHA256 of the parts, with a full stop between each two.
fn mac(key: &[u8], parts: &[&[u8]]) -> Vec<u8> {
    hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), &parts.join(&b'.')).as_ref().into()
}

fn any_is(expected: &[u8], given: impl IntoIterator<Item = Vec<u8>>) -> Result<()> {
    given.into_iter().find(|given| verify_slices_are_equal(expected, given).is_ok()).map(drop).ok_or_else(mismatch)
}

fn mismatch() -> Error {
    Error::new(ErrorCode::Unauthorized, "the signature does not match the body and the secret")
}

fn check_time(seconds: &str, now: Timestamp) -> Result<()> {
    if seconds.parse::<i64>().is_ok_and(|signed| signed.abs_diff(now.as_millis() / 1_000) <= TOLERANCE_SECONDS) {
        return Ok(());
    }
    Err(Error::new(ErrorCode::Unauthorized, format!("it was not signed within {TOLERANCE_SECONDS} seconds of {now}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: Timestamp = Timestamp::from_millis(1_000_000);

    fn check(scheme: Scheme, secret: &str, headers: &[(&str, &str)], body: &str) -> Result<Verified> {
        let header = |wanted: &str| headers.iter().find(|(name, _)| *name == wanted).map(|(_, value)| *value);
        verify(scheme, secret, &Request { header: &header, body: body.as_bytes() }, NOW)
    }

    #[test]
    fn githubs_published_example_verifies() {
        let signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
        let check = |signature| {
            check(Scheme::Github, "It's a Secret to Everybody", &[("X-Hub-Signature-256", signature)], "Hello, World!")
        };
        assert_eq!(check(signature).unwrap().id, ContentHash::of("Hello, World!").as_str());
        for forged in ["", "sha256=", &signature[..69], &signature[7..]] {
            assert_eq!(check(forged).unwrap_err().code, ErrorCode::Unauthorized);
        }
    }

    #[test]
    fn stripe_may_sign_twice_but_only_v1_counts() {
        let signature = hex::encode(mac(b"key", &[b"1000", b"{}"]));
        let check = |header: String| check(Scheme::Stripe, "key", &[("Stripe-Signature", &header)], "{}").is_ok();
        assert!(check(format!("t=1000,v1=00,v1={signature},v0=00")));
        assert!(!check(format!("t=1000,v0={signature}")));
        assert!(!check(format!("t=1001,v1={signature}")));
    }

    #[test]
    fn a_standard_signature_covers_its_id_and_its_time() {
        let check = |id, seconds, signed_at| {
            let signatures = format!("v1,AAAA v2,x {}", sign(b"key", "one", signed_at, b"{}"));
            let headers =
                [("webhook-id", id), ("webhook-timestamp", seconds), ("webhook-signature", signatures.as_str())];
            check(Scheme::Standard, "whsec_a2V5", &headers, "{}").is_ok()
        };
        assert!(check("one", "700", "700") && check("one", "1300", "1300"));
        assert!(!check("one", "699", "699") && !check("one", "1301", "1301"));
        assert!(!check("two", "1000", "1000") && !check("one", "1000", "999"));
    }
}
