//! `secure_connector_call` is a `connector_call` whose payload is a template unless it says otherwise.

use super::{Kind, connector_call};

pub(super) const KIND: Kind = Kind {
    name: "secure_connector_call",
    compile: |step| connector_call::compile_with_default_mode("secure_template", step),
    ..connector_call::KIND
};
