//! An operator's secrets, at the command line.

use serde_json::json;

use crate::harness::{Workspace, each};

#[test]
fn a_secret_is_set_from_standard_input_and_never_shown() {
    let workspace = Workspace::new();
    workspace.write("value", "\u{feff}sk-hunter2\r\n");
    let mut set = workspace.command("secret set SHOP_KEY --host API.shop.test --host *.shop.test:8443 --in-body");
    assert!(set.stdin(std::fs::File::open(workspace.path("value")).unwrap()).output().unwrap().status.success());
    for mistake in ["secret set EMPTY --host shop.test", "secret set KEY --host https://shop.test", "secret set KEY"] {
        assert_eq!(workspace.cli(mistake).status, 2, "{mistake}");
    }
    let listed = workspace.json("secret list", 0);
    assert_eq!(each(&listed["secrets"], "hosts"), json!([["api.shop.test", "*.shop.test:8443"]]));
    assert!(!listed.to_string().contains("hunter2"));

    let (_server, api) = workspace.serve();
    assert_eq!(api.with_token(json!({"role": "author"})).refusal("secret_list", "{}"), "403 FORBIDDEN");
    assert_eq!(workspace.json("secret list --scope other", 0)["secrets"], json!([]));
    workspace.json("secret remove SHOP_KEY", 0);
    assert_eq!(workspace.json("secret remove SHOP_KEY", 1)["error"]["code"], "NOT_FOUND");
}
