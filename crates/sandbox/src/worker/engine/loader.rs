//! Finds modules for the engine: the built-in ones as bytecode, and a program's own as text.

use std::rc::Rc;

use rquickjs::loader::{ImportAttributes, Loader, Resolver};
use rquickjs::{Ctx, Error, Module, Object, Result};
use toolwright_model::bundle::Program;

use crate::worker::modules;

/// The bundles of `js/src/modules`, by name.
const BUILTIN_MODULES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/builtin_modules.rs"));

#[derive(Default)]
pub(super) struct Modules(Option<Rc<Program>>);

impl Modules {
    pub(super) fn of(program: &Rc<Program>) -> Self {
        Self(Some(Rc::clone(program)))
    }
}

impl Resolver for Modules {
    fn resolve(&mut self, _: &Ctx, importer: &str, specifier: &str, _: Option<ImportAttributes>) -> Result<String> {
        match &self.0 {
            Some(program) if !modules::is_builtin(importer) => {
                modules::resolve(importer, specifier, |file| program.modules.contains_key(file))
                    .ok_or_else(|| Error::new_resolving(importer, specifier))
            }
            _ => Ok(specifier.into()),
        }
    }
}

impl Loader for Modules {
    fn load<'js>(&mut self, ctx: &Ctx<'js>, name: &str, _: Option<ImportAttributes>) -> Result<Module<'js>> {
        match &self.0 {
            Some(program) if !modules::is_builtin(name) => declare_file(ctx, program, name),
            _ => declare_builtin(ctx, name),
        }
    }
}

/// Returns the prelude's exports. Zod is evaluated too, since every script needs it and none should pay for it.
pub(super) fn evaluate_prelude<'js>(ctx: &Ctx<'js>) -> Result<Object<'js>> {
    let prelude = evaluate_builtin(ctx, "toolwright:prelude")?;
    evaluate_builtin(ctx, modules::ZOD)?;
    Ok(prelude)
}

pub(super) fn evaluate_builtin<'js>(ctx: &Ctx<'js>, name: &str) -> Result<Object<'js>> {
    let (module, evaluation) = declare_builtin(ctx, name)?.eval()?;
    // No built-in module awaits anything, so this is settled, and no job of the script's gets to run out of turn.
    evaluation.result::<()>().transpose()?;
    module.namespace()
}

pub(super) fn declare_file<'js>(ctx: &Ctx<'js>, program: &Program, file: &str) -> Result<Module<'js>> {
    let source = program.modules.get(file).ok_or_else(|| Error::new_loading(file))?;
    let module = Module::declare(ctx.clone(), file, source.code.as_str())?;
    module.meta()?.set("url", format!("file:///{file}"))?;
    Ok(module)
}

fn declare_builtin<'js>(ctx: &Ctx<'js>, name: &str) -> Result<Module<'js>> {
    let (_, bytecode) =
        BUILTIN_MODULES.iter().find(|(builtin, _)| *builtin == name).ok_or_else(|| Error::new_loading(name))?;
    #[allow(unsafe_code)]
    // SAFETY: the build script made this bytecode with the same version of QuickJS, and it lives as long as we do.
    unsafe {
        Module::load(ctx.clone(), bytecode)
    }
}
