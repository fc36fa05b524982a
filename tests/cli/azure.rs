//! Azure, with the real azurerm provider.

use serde_json::json;

use crate::servers::*;
use crate::support::*;

const SUBSCRIPTION: &str = "00000000-0000-4000-8000-123456789012";

fn logged_in(mut sandbox: Sandbox) -> Sandbox {
    sandbox.set("AZURE_TENANT_ID", "tenant").set("AZURE_CLIENT_ID", "client").set("AZURE_CLIENT_SECRET", SECRET);
    sandbox
}

fn flags(sim: &Sim) -> String {
    format!("--cloud azure --account {SUBSCRIPTION} --endpoint http://{}", sim.address)
}

fn arm(sim: &Sim, method: &str, path: &str) -> String {
    let send = |line: &str, header: &str, body: &str| {
        exchange(&sim.address, &format!("{line} HTTP/1.1\r\n{header}content-length: {}\r\n\r\n{body}", body.len()))
            .unwrap()
    };
    let login = send("POST /tenant/oauth2/v2.0/token", "", &format!("client_secret={SECRET}"));
    let token = login.split("\"access_token\":\"").nth(1).unwrap().split('"').next().unwrap();
    send(
        &format!("{method} /subscriptions/{SUBSCRIPTION}{path}?api-version=1"),
        &format!("authorization: Bearer {token}\r\n"),
        r#"{"location":"eastus"}"#,
    )
}

fn address_in(group: &str) -> String {
    let place = format!("resource_group_name = {group}\n location = \"eastus\"");
    format!(
        "provider \"azurerm\" {{\n features {{}}\n}}\nresource \"azurerm_public_ip\" \"a\" {{\n name = \"a\"\n {place}\n allocation_method = \"Static\"\n}}\n"
    )
}

#[test]
fn the_bundled_suite_passes() {
    if has(&["terraform"]) {
        let scenarios = Sandbox::new().results(&format!("run {}", repo("suites/azure-nat-public-ip.yaml")), 0);
        assert!(
            scenarios.len() == 4
                && scenarios
                    .iter()
                    .all(|scenario| scenario["status"] == "passed" && scenario["remaining"] == json!([]))
        );
        assert_eq!(scenarios[3]["swept"].as_array().unwrap().len(), 2);
    }
}

#[test]
fn explore_finds_the_lost_put_even_when_a_groups_delete_takes_the_address_along() {
    if !has(&["terraform"]) {
        return;
    }
    let sandbox = Sandbox::new();
    let program = address_in("azurerm_resource_group.a.name")
        .replace("features {}", "features {\n resource_group { prevent_deletion_if_contains_resources = false }\n}");
    sandbox.write(
        "tf/main.tf",
        program + "resource \"azurerm_resource_group\" \"a\" {\n name = \"A\"\n location = \"eastus\"\n}",
    );
    let trials = sandbox.results("explore tf --inject drop_reply,hide", 1);
    let lost = trials.iter().find(|trial| trial["name"] == "create: publicIPAddresses.put, drop_reply").unwrap();
    assert!(findings(lost).contains(&"leak public_ip".into()), "{lost}");
    crate::explore::assert_found_suites_reproduce(&sandbox);
}

#[test]
fn a_rerun_that_only_comes_before_the_cloud_has_settled_is_not_stuck() {
    if !has(&["terraform"]) {
        return;
    }
    let sandbox = Sandbox::with_suite(&format!(
        "program: {{terraform: {}}}\nvars: {{name: a}}\nsim: {{timings: {{write: 100s}}}}\n{}",
        repo("suites/programs/azure-association"),
        crate::terraform::LIFE
    ));
    // The trials of the create are stuck for good, and confirming them would only take time.
    let trials =
        sandbox.results("explore suite.yaml --provider 4.74.0 --call natGateways.put --inject kill --shard 3/3", 0);
    assert_eq!(trials[0]["name"], "destroy: natGateways.put, kill");
    let rerun = trials[0]["steps"].as_array().unwrap().last().unwrap();
    assert_eq!((&trials[0]["outcome"], &rerun["attempts"]), (&json!("clean"), &json!(2)));
}

#[test]
fn a_group_that_was_there_before_survives_run_and_sweep() {
    if !has(&["terraform"]) {
        return;
    }
    let sim = Sim::start();
    arm(&sim, "PUT", "/resourcegroups/Shared");
    let faults = "[{call: publicIPAddresses.put, inject: throttle}, {call: publicIPAddresses.put, inject: drop_reply}]";
    let steps = format!(
        "[{{do: create, faults: {faults}, expect: {{outcome: failure}}}}, {{do: call, action: resourceGroups.delete, params: {{Name: shared}}, expect: {{outcome: failure}}}}]"
    );
    let sandbox = logged_in(Sandbox::with_suite(&format!(
        "program: {{terraform: tf}}\nscenarios: [{{name: s, steps: {steps}}}]"
    )));
    sandbox.write("tf/main.tf", address_in("\"Shared\""));
    assert_eq!(findings(&sandbox.results(&format!("run suite.yaml --keep {}", flags(&sim)), 1)[0]), ["refused"]);
    assert!(arm(&sim, "GET", "/RESOURCEGROUPS/shared/resources").contains("chaos:run"));
    sandbox.chaos(&format!("sweep --from out --delete {}", flags(&sim))).is(0, "1 deleted");
    assert!(arm(&sim, "GET", "/resourceGroups/shared/resources").ends_with(r#"{"value":[]}"#));
    assert!(!files(sandbox.path("out")).values().any(|content| String::from_utf8_lossy(content).contains(SECRET)));
}

#[test]
fn a_group_that_holds_something_foreign_is_left_and_a_reused_name_is_not_ours() {
    let sim = Sim::start();
    let steps = "[{do: call, action: resourceGroups.put, params: {Name: ours, location: eastus}}]";
    let sandbox = logged_in(Sandbox::with_suite(&format!("cloud: azure\nscenarios: [{{name: s, steps: {steps}}}]")));
    sandbox.results(&format!("run suite.yaml --keep {}", flags(&sim)), 0);
    let (foreign, sweep) = (
        "/resourceGroups/ours/providers/Microsoft.Network/natGateways/theirs",
        format!("sweep --from out --delete {}", flags(&sim)),
    );
    arm(&sim, "PUT", foreign);
    sandbox.chaos(&sweep).is(3, "natGateways/theirs, which is not ours");
    arm(&sim, "DELETE", foreign);
    sandbox.chaos(&sweep).is(0, "1 deleted");
    arm(&sim, "PUT", "/resourceGroups/ours");
    sandbox.chaos(&sweep).is(0, "Nothing to sweep");
}

#[test]
fn the_wrong_cloud_subscription_or_type_gets_a_clear_message() {
    let (sim, suite) = (Sim::start(), repo("suites/azure-nat-public-ip.yaml"));
    let sandbox = logged_in(Sandbox::with_suite(&format!("program: {{terraform: tf}}\n{}", crate::terraform::LIFE)));
    sandbox.chaos(&format!("run {suite} {}", sim.flags())).is(2, "is a suite for azure, and cannot run on aws");
    sandbox.chaos(&format!("run {} {}", repo("suites/ipam-vpc.yaml"), flags(&sim))).is(2, "is a suite for aws");
    sandbox
        .chaos(&format!("run {suite} {}", flags(&sim).replace("123456789012", "9")))
        .is(2, "do not reach subscription");
    if has(&["terraform"]) {
        sandbox.write(
            "tf/main.tf",
            address_in("\"g\"").replace("public_ip", "route_table").replace("allocation_method = \"Static\"", ""),
        );
        sandbox.chaos("run suite.yaml").is(3, "does not model GET of Microsoft.Network/routeTables");
    }
}

#[test]
fn a_glob_opens_no_foreign_group_and_lists_no_keys() {
    let sim = Sim::start();
    arm(&sim, "PUT", "/resourceGroups/shared");
    let call = |method: &str, path: &str| format!("send('{method}', '/resourceGroups/shared{path}')\n");
    let program = format!(
        "import contextlib, json, os, urllib.request as web
login = web.urlopen('https://login.microsoftonline.com/t/oauth2/v2.0/token', b'client_secret=' + os.environb[b'ARM_CLIENT_SECRET'])
bearer = {{'authorization': 'Bearer ' + json.load(login)['access_token']}}
def send(method, path):
    with contextlib.suppress(web.HTTPError):
        web.urlopen(web.Request('https://management.azure.com/subscriptions/{SUBSCRIPTION}' + path + '?api-version=1', b'{{}}', bearer, method=method))
{}{}{}",
        call("DELETE", ""),
        call("PUT", "/providers/Microsoft.Storage/storageAccounts/a"),
        call("POST", "/providers/Microsoft.Storage/storageAccounts/a/listKeys"),
    );
    let suite = "cloud: azure\nprogram: {exec: {dir: app, create: python3 up.py, destroy: 'true'}}\nscenarios: [{name: s, steps: [{do: create}]}]";
    let sandbox = logged_in(Sandbox::with_suite(suite));
    sandbox.write("app/up.py", program);
    let scenario = sandbox.results(&format!("run suite.yaml --allow '*:*' {}", flags(&sim)), 1).remove(0);
    let said = scenario["findings"].to_string();
    assert_eq!(
        (said.matches("does not belong to this run").count(), said.matches("hand real credentials").count()),
        (2, 1),
        "{said}"
    );
    assert!(arm(&sim, "GET", "/resourceGroups/shared").starts_with("HTTP/1.1 200"));
}

#[test]
fn a_group_of_the_run_that_lost_its_tags_is_reported_and_left() {
    let sim = Sim::start();
    let steps = "[{do: call, action: resourceGroups.put, params: {Name: ours, location: eastus}}]";
    let sandbox = logged_in(Sandbox::with_suite(&format!("cloud: azure\nscenarios: [{{name: s, steps: {steps}}}]")));
    sandbox.results(&format!("run suite.yaml --keep {}", flags(&sim)), 0);
    // A PUT replaces all tags.
    arm(&sim, "PUT", "/resourceGroups/ours");
    sandbox.chaos(&format!("sweep --from out --delete {}", flags(&sim))).is(3, "someone has changed its tags");
    assert!(arm(&sim, "GET", "/resourceGroups/ours").starts_with("HTTP/1.1 200"));
}
