//! Suites that are wrong, and suites as people save them.

use crate::support::*;

const GOOD: &str = "\
name: réseau un
vars: {size: 16, dns: true}
resources:
  vpc: {type: vpc, cidr_block: \"10.0.0.0/${var.size}\", enable_dns_hostnames: \"${var.dns}\"}
  igw: {type: internet_gateway, vpc_id: \"${vpc.id}\"}
scenarios:
  - name: s
    steps:
      - do: create
        faults: [{call: CreateVpc, inject: delay, duration: 90s}]
        interrupt: {call: AttachInternetGateway, signal: kill}
";

#[test]
fn each_mistake_gets_its_place_and_a_hint_and_nothing_starts() {
    for (from, to, line, message, hint) in [
        ("faults:", "fautls:", 10, "unknown key `fautls`", "did you mean `faults`?"),
        ("do: create", "do: craete", 9, "unknown step `craete`", "did you mean `create`?"),
        ("inject: delay", "inject: dealy", 10, "unknown fault `dealy`", "did you mean `delay`?"),
        ("call: CreateVpc", "call: CreateVPC", 10, "unknown action `CreateVPC`", "did you mean `CreateVpc`?"),
        ("type: vpc,", "type: aws_vpc,", 4, "unknown resource type `aws_vpc`", "did you mean `vpc`?"),
        ("vpc_id:", "vpcid:", 5, "unknown key `vpcid`", "did you mean `vpc_id`?"),
        ("${vpc.id}", "${vcp.id}", 5, "unknown name `vcp`", "did you mean `vpc`?"),
        ("${var.size}", "${var.sise}", 4, "unknown variable `sise`", "did you mean `size`?"),
        ("type: vpc,", "type: vpc, depends_on: [igw],", 4, "in a cycle: vpc, igw", "remove one of"),
        ("size: 16", "size: \"${var.size}\"", 2, "refers to itself", "check the variables"),
        ("90s", "90", 10, "has no unit", "such as `90s`"),
        ("90s", "5M", 10, "would mean months", "small `m`"),
        ("size: 16", "size: 99", 4, "`10.0.0.0/99` is not a CIDR block", "10.0.0.0/16"),
        ("\"${vpc.id}\"", "${vpc.id}", 5, "must be quoted", "\"${vpc.id}\""),
        ("  igw:", "\tigw:", 5, "indented with tabs", "spaces"),
        ("signal: kill", "signal: hup", 11, "unknown signal `hup`", "int, int_twice, term, kill"),
        ("inject: delay, duration: 90s", "inject: hide", 10, "needs `after`", "add `after:`"),
        ("do: create", "do: wait", 10, "`faults` does not apply to a `wait` step", "remove it"),
    ] {
        let sandbox = Sandbox::with_suite(&GOOD.replacen(from, to, 1));
        sandbox
            .chaos("run suite.yaml")
            .is(2, &format!("suite.yaml:{line}:"))
            .is(2, message)
            .is(2, hint)
            .is(2, &format!("{line} |"));
        assert!(!sandbox.path("reports").exists());
    }
}

#[test]
fn a_suite_means_the_same_however_it_is_saved() {
    let utf16 =
        |order: fn(u16) -> [u8; 2]| format!("\u{feff}{GOOD}").encode_utf16().flat_map(order).collect::<Vec<u8>>();
    let anchored =
        format!("x-base: &base {{type: internet_gateway}}\n{}", GOOD.replace("type: internet_gateway", "<<: *base"));
    let mut forms = vec![GOOD.into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), anchored.into()];
    forms.extend([format!("\u{feff}{GOOD}"), format!("# a comment\n---\n{GOOD}...\n")].map(Vec::from));
    let spellings = [
        ("\n", "\r\n"),
        ("90s", "1m30s"),
        ("90s", "0.025h"),
        ("90s", "1.5 min"),
        ("kill", "SIGKILL"),
        ("kill", "KILL"),
        ("16,", "'16',"),
        ("dns: true", "dns:\ttrue"),
    ];
    forms.extend(spellings.map(|(from, to)| GOOD.replace(from, to).into()));
    for form in forms {
        let sandbox = Sandbox::new();
        sandbox.write("mes suites/été.yml", &form);
        let scenario = sandbox.results("run 'mes suites' --driver sdk", 0).remove(0);
        let step = &scenario["steps"][0];
        assert!(
            scenario["suite"] == "réseau un"
                && step["outcome"] == "interrupted"
                && (90.0..99.0).contains(&step["duration_s"].as_f64().unwrap()),
            "{scenario}"
        );
    }
}

#[test]
fn numbers_keep_their_digits() {
    let sandbox = Sandbox::with_suite(
        "vars: {account: 012345678901, version: 6.10}
program: {exec: {create: 'test \"${var.account} $CHAOS_VAR_version\" = \"012345678901 6.10\"', destroy: 'true'}}
scenarios: [{name: 2024, steps: [{do: create}]}]",
    );
    assert_eq!(sandbox.results("run suite.yaml", 0)[0]["name"], "2024");
}

#[test]
fn input_past_a_limit_is_refused() {
    let aliases = (1..12).fold("x-0: &a0 [x]\n".to_owned(), |text, level| {
        format!("{text}x-{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(9))
    });
    for (text, message) in [
        ("#".repeat(5 << 20).into_bytes(), "larger than the limit of 4 MiB"),
        (format!("vars: {{a: {}{}}}", "[".repeat(100), "]".repeat(100)).into(), "64 levels of nesting"),
        (aliases.into(), "aliases expanded"),
        (format!("scenarios: [{}]", "{name: s}, ".repeat(10_001)).into(), "the limit of 10000"),
        (b"name: r\xe9seau".to_vec(), "is not UTF-8"),
        (Vec::new(), "this is not a suite"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("suite.yaml", text);
        sandbox.chaos("validate suite.yaml").is(2, message);
    }
}

#[test]
fn bad_flags_are_refused_with_a_hint() {
    let sandbox = Sandbox::with_suite(GOOD);
    for (line, message) in [
        ("run suite.yaml --driver terrafrom", "did you mean `terraform`?"),
        ("run suite.yaml --scenario t", "no scenario matches `t`"),
        ("run suite.yaml --var size", "write --var name=value"),
        ("run suite.yaml --var size=x", "is not a CIDR block"),
        ("run suite.yaml --shard 0/3", "I from 1 to N"),
        ("run suite.yaml --cloud aws", "pass --account"),
        ("run suite.yaml --endpoint http://127.0.0.1:1", "add --cloud"),
        ("run missing.yaml", "cannot read missing.yaml"),
        ("sweep --expired", "no default cloud"),
        ("report tmp", "is not a run folder"),
    ] {
        sandbox.chaos(line).is(2, message);
    }
    assert!(!sandbox.path("reports").exists());
}
