//! Text encodings and digests.
//!
//! Bytes go to the engine as copies, which it allocates itself and so counts against the memory limit.

use encoding_rs::{DecoderResult, Encoding};
use rquickjs::function::{Func, MutFn};
use rquickjs::{ArrayBuffer, Ctx, Function, Object, Result, TypedArray};
use sha2::digest::DynDigest;

pub(super) fn define<'js>(host: &Object<'js>) -> Result<()> {
    host.set("encodeUtf8", Func::from(|ctx: Ctx<'js>, text: String| TypedArray::<u8>::new_copy(ctx, text)))?;
    host.set("createDecoder", Func::from(create_decoder))?;
    host.set("createHasher", Func::from(create_hasher))
}

fn create_decoder<'js>(ctx: Ctx<'js>, label: String, is_fatal: bool, keeps_bom: bool) -> Result<Option<Object<'js>>> {
    let Some(encoding) = Encoding::for_label_no_replacement(label.as_bytes()) else { return Ok(None) };
    let fresh = move || {
        if keeps_bom { encoding.new_decoder_without_bom_handling() } else { encoding.new_decoder_with_bom_removal() }
    };

    let mut decoder = fresh();
    let decode = move |bytes: TypedArray<'js, u8>, is_last: bool| {
        let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len())?);
        let is_valid = with_bytes(&bytes, |bytes| {
            if is_fatal {
                return decoder.decode_to_string_without_replacement(bytes, &mut text, is_last).0
                    == DecoderResult::InputEmpty;
            }
            let _ = decoder.decode_to_string(bytes, &mut text, is_last);
            true
        });
        if is_last || !is_valid {
            decoder = fresh();
        }
        is_valid.then_some(text)
    };

    let object = Object::new(ctx)?;
    object.set("encoding", encoding.name().to_lowercase())?;
    object.set("decode", Func::from(MutFn::from(decode)))?;
    Ok(Some(object))
}

fn create_hasher<'js>(ctx: Ctx<'js>, algorithm: String) -> Result<Option<Function<'js>>> {
    let mut hasher: Box<dyn DynDigest> = match algorithm.as_str() {
        "SHA-1" => Box::new(sha1::Sha1::default()),
        "SHA-256" => Box::new(sha2::Sha256::default()),
        "SHA-384" => Box::new(sha2::Sha384::default()),
        "SHA-512" => Box::new(sha2::Sha512::default()),
        _ => return Ok(None),
    };
    let feed = move |ctx: Ctx<'js>, data: TypedArray<'js, u8>, is_last: bool| {
        with_bytes(&data, |data| hasher.update(data));
        is_last.then(|| ArrayBuffer::new_copy(ctx, hasher.finalize_reset())).transpose()
    };
    Function::new(ctx, MutFn::from(feed)).map(Some)
}

fn with_bytes<T>(array: &TypedArray<u8>, read: impl FnOnce(&[u8]) -> T) -> T {
    #[allow(unsafe_code)]
    // SAFETY: no reader in this file enters the engine, so nothing can change or detach the buffer meanwhile.
    read(unsafe { array.as_bytes() }.unwrap_or_default())
}
