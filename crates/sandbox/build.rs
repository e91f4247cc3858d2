//! Bundles `js/` with its npm dependencies and compiles the result to QuickJS bytecode, all inside `OUT_DIR`.

use std::error::Error;
use std::fmt::Write;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use rquickjs::loader::{ImportAttributes, Loader, Resolver};
use rquickjs::module::WriteOptions;
use rquickjs::{CatchResultExt, Context, Ctx, Module, Runtime};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const INPUTS: [&str; 4] = ["package.json", "package-lock.json", "bundle.mjs", "src"];

fn main() -> ExitCode {
    match build() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn build() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let package = out.join("js");
    let is_installed = fs::read(package.join("installed-lock.json")).ok() == Some(fs::read("js/package-lock.json")?);

    for stale in ["src", "dist"].map(|folder| package.join(folder)).iter().filter(|folder| folder.exists()) {
        fs::remove_dir_all(stale)?;
    }
    fs::create_dir_all(&package)?;
    for input in INPUTS {
        println!("cargo::rerun-if-changed=js/{input}");
        copy(&Path::new("js").join(input), &package.join(input))?;
    }
    if !is_installed {
        let flags = ["--include=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--cache=npm-cache"];
        run(Command::new("npm").arg("ci").args(flags).current_dir(&package))?;
        fs::copy(package.join("package-lock.json"), package.join("installed-lock.json"))?;
    }
    run(Command::new("node").arg("bundle.mjs").current_dir(&package))?;
    embed(&package.join("dist"), &out)
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    if from.is_file() {
        // Writing, unlike copying, does not carry over the permissions of a read-only source tree.
        return Ok(fs::write(to, fs::read(from)?)?);
    }
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        copy(&from.join(&name), &to.join(&name))?;
    }
    Ok(())
}

fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|error| match error.kind() {
        ErrorKind::NotFound => format!(
            "`{program}` was not found. Building Toolwright needs Node.js and npm, to bundle Zod: install them and \
             build again. The finished binary needs neither."
        ),
        _ => format!("`{program}` could not be started: {error}"),
    })?;
    if output.status.success() {
        return Ok(());
    }
    Err(format!("`{program}` failed ({}):\n{}", output.status, String::from_utf8_lossy(&output.stderr)).into())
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
