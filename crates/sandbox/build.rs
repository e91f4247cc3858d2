//! Bundles `js/` with its npm dependencies and compiles the result to QuickJS bytecode, all inside `OUT_DIR`.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use rquickjs::loader::{ImportAttributes, Loader, Resolver};
use rquickjs::module::WriteOptions;
use rquickjs::{CatchResultExt, Context, Ctx, Module, Runtime};
use toolwright_bundler::{Result, bundle, report};

fn main() -> ExitCode {
    report(bundle("js").and_then(|bundles| embed(&bundles, &PathBuf::from(env::var("OUT_DIR")?))))
}

/// Writes each bundle's bytecode, and `builtin_modules.rs`: a table from a module's name to its bytes.
fn embed(bundles: &Path, out: &Path) -> Result<()> {
    let mut paths = fs::read_dir(bundles)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "js"));
    paths.sort();

    let mut table = String::new();
    for path in paths {
        let stem = path.file_stem().unwrap_or_default().display();
        let name = format!("toolwright:{stem}");
        fs::write(out.join(format!("{stem}.bytecode")), compile(&name, fs::read(&path)?)?)?;
        writeln!(table, "({name:?}, include_bytes!(\"{stem}.bytecode\")),")?;
    }
    Ok(fs::write(out.join("builtin_modules.rs"), format!("&[\n{table}]"))?)
}

fn compile(name: &str, source: Vec<u8>) -> Result<Vec<u8>> {
    let runtime = Runtime::new()?;
    runtime.set_loader(EmptyImports, EmptyImports);
    Context::full(&runtime)?.with(|ctx| {
        let options = WriteOptions { strip_source: true, strip_debug: true, ..WriteOptions::default() };
        let bytecode = Module::declare(ctx.clone(), name, source).and_then(|module| module.write(options));
        bytecode.catch(&ctx).map_err(|error| format!("{name} does not compile: {error}").into())
    })
}

/// QuickJS wants to find a module's imports when it compiles it, though it looks inside them only when it runs it.
struct EmptyImports;

impl Resolver for EmptyImports {
    fn resolve(&mut self, _: &Ctx, _: &str, name: &str, _: Option<ImportAttributes>) -> rquickjs::Result<String> {
        Ok(name.into())
    }
}

impl Loader for EmptyImports {
    fn load<'js>(&mut self, ctx: &Ctx<'js>, name: &str, _: Option<ImportAttributes>) -> rquickjs::Result<Module<'js>> {
        Module::declare(ctx.clone(), name, "")
    }
}
