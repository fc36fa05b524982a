"""The benchmarks. Each is measured beside its baseline, in the same run, on loopback only."""

import http.client
import json
import math
import os
import re
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

REPO = Path(__file__).resolve().parent.parent
NETWORK = REPO / "tests/fixtures/network"
CLIENT = f"python3 -B {REPO}/benches/client.py"


class Call(NamedTuple):
    """`{n}` is a number that differs from call to call."""

    service: str
    method: str
    path: str
    body: str = ""

    def headers(self) -> dict[str, str]:
        scope = f"test/20260101/us-east-1/{self.service}/aws4_request"
        form = {"Content-Type": "application/x-www-form-urlencoded"} if self.body else {}
        return {"Authorization": f"AWS4-HMAC-SHA256 Credential={scope}, SignedHeaders=host, Signature=0", **form}

    def send(self, address: str) -> None:
        connection = http.client.HTTPConnection(address, timeout=60)
        connection.request(self.method, self.path.format(n=0), self.body.format(n=0), self.headers())
        assert connection.getresponse().status == 200

    def rate(self, address: str) -> float:
        headers = "".join(f'wrk.headers["{key}"] = "{value}"\n' for key, value in self.headers().items())
        path, body = (f'("{text}"):gsub("{{n}}", n)' for text in (self.path, self.body))
        request = f'wrk.format("{self.method}", ({path}), nil, ({body}))'
        Path("call.lua").write_text(f"{headers}n = 0\nrequest = function() n = n + 1; return {request} end")
        report = output(f"wrk -t1 -c4 -d3s -s call.lua http://{address}/")
        assert "Non-2xx" not in report, report
        return float(report.split("Requests/sec:")[1].split()[0])


TRUST = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "ec2.amazonaws.com"}}
ROLE = f"RoleName=r{{n}}&AssumeRolePolicyDocument={quote(json.dumps({'Version': '2012-10-17', 'Statement': [TRUST]}))}"
DESCRIBE = Call("ec2", "POST", "/", "Action=DescribeVpcs&Version=2016-11-15")
# A read, and the create of what it reads.
CALLS = [
    (DESCRIBE, Call("ec2", "POST", "/", "Action=CreateVpc&CidrBlock=10.0.0.0/16&Version=2016-11-15")),
    (
        Call("iam", "POST", "/", "Action=GetRole&RoleName=r0&Version=2010-05-08"),
        Call("iam", "POST", "/", f"Action=CreateRole&{ROLE}&Version=2010-05-08"),
    ),
    (Call("s3", "GET", "/bucket-0?versioning"), Call("s3", "PUT", "/bucket-{n}")),
]
SIM = "chaos sim --instant --no-quotas --listen 127.0.0.1:{port}"
SERVERS = {
    "chaos sim": SIM,
    "ministack": "env GATEWAY_PORT={port} BIND_HOST=127.0.0.1 ministack",
    "moto": "moto_server -H 127.0.0.1 -p {port}",
}


@contextmanager
def serving(command: str) -> Iterator[tuple[str, float, float]]:
    """Gives the address, the seconds to the first answer, and the resident megabytes then."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address, started = f"127.0.0.1:{port}", time.perf_counter()
    server = subprocess.Popen(command.format(port=port).split(), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        while True:
            try:
                DESCRIBE.send(address)
                break
            except ConnectionError:
                assert server.poll() is None and time.perf_counter() - started < 60, f"{command} does not start"
                time.sleep(0.0005)
        took = time.perf_counter() - started
        yield address, took, int(Path(f"/proc/{server.pid}/statm").read_text().split()[1]) * 4096 / 1e6
    finally:
        server.kill()
        server.wait()


def output(command: str) -> str:
    return subprocess.run(command, shell=True, check=True, capture_output=True, text=True).stdout


def chaos(arguments: str, suite: dict[str, Any] | None = None) -> tuple[float, float, list[dict[str, Any]]]:
    """Gives the seconds, the peak megabytes, and the scenarios' results."""
    Path("suite.yaml").write_text(json.dumps(suite))
    started = time.perf_counter()
    process = subprocess.Popen(f"chaos {arguments} -q --out out".split(), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    took = time.perf_counter() - started
    assert os.waitstatus_to_exitcode(status) in (0, 1), f"chaos {arguments} could not tell"
    return took, usage.ru_maxrss / 1e3, json.loads(Path("out/result.json").read_text())["scenarios"]


def scenario(*verbs: str, **first: object) -> list[dict[str, Any]]:
    return [{"name": "s", "steps": [{"do": verbs[0], **first}, *({"do": verb} for verb in verbs[1:])]}]


def real(address: str) -> str:
    return f"--cloud aws --account 123456789012 --endpoint http://{address}"


def cloud() -> None:
    for name, command in SERVERS.items():
        with serving(command) as (address, start, memory):
            print(f"{name}: first answer after {start * 1e3:.0f} ms; idle {memory:.0f} MB")
            for read, create in CALLS:
                create.send(address)
                print(f"  {read.service}: {read.rate(address):.0f} reads/s, {create.rate(address):.0f} creates/s")


def load(calls: int) -> dict[str, Any]:
    Path("empty").mkdir(exist_ok=True)
    return {
        "program": {"exec": {"dir": "empty", "create": f"{CLIENT} {calls}", "destroy": "true"}},
        "scenarios": scenario("create"),
    }


def gateway() -> None:
    def median(text: str) -> int:
        return int(re.findall(r"median (\d+)", text)[0])

    with serving(SIM) as (sim, _, _), socket.create_server(("127.0.0.1", 0)) as spare:
        control = spare.getsockname()[1]
        spare.close()
        direct = median(output(f"{CLIENT} 5000 {sim}"))
        with serving(
            f"microburst --upstream http://{sim} --host 127.0.0.1 --control-port {control} --no-resign --port {{port}}"
        ) as (peer, _, _):
            print(
                f"a direct read takes {direct} µs; microburst adds {median(output(f'{CLIENT} 2000 {peer}')) - direct} µs"
            )
        for name, flags in [("before a separate cloud", real(sim)), ("with the cloud in process", "")]:
            chaos(f"run suite.yaml {flags}", load(5000))
            print(
                f"the gateway {name} adds {median(next(Path('out').glob('scenarios/*/step-1.log')).read_text()) - direct} µs"
            )


def networks(size: int, **first: object) -> dict[str, Any]:
    resources: dict[str, Any] = {}
    for number in range(size // 5):
        resources[f"v{number}"] = {"type": "vpc", "cidr_block": "10.0.0.0/16"}
        inside = {"vpc_id": f"${{v{number}.id}}"}
        resources[f"s{number}"] = {"type": "subnet", "cidr_block": "10.0.0.0/24", **inside}
        resources |= {
            f"{kind}{number}": {"type": kind, **inside} for kind in ("internet_gateway", "route_table", "network_acl")
        }
    quotas = dict.fromkeys(("vpc", "internet_gateway"), size)
    return {"resources": resources, "sim": {"quotas": quotas}, "scenarios": scenario("create", **first)}


def scale() -> None:
    def compare(what: str, runs: list[tuple[float, float, list[dict[str, Any]]]]) -> None:
        (short, small, _), (long, large, _) = runs
        print(
            f"{what}: {short:.2f} s to {long:.2f} s ({long / short:.1f}x), {small:.0f} MB to {large:.0f} MB ({large / small:.1f}x)"
        )

    compare("500 to 5,000 resources", [chaos("run suite.yaml --driver sdk", networks(size)) for size in (500, 5000)])
    compare("5,000 to 50,000 calls", [chaos("run suite.yaml", load(calls)) for calls in (5000, 50_000)])
    compare("20 to 200 scenarios", [chaos(f"run {NETWORK}.yaml --driver sdk --repeat {times}") for times in (20, 200)])
    sweeps = []
    for size in (1000, 10_000):
        suite = networks(size)
        refusal = {"call": "De*", "inject": "error", "code": "UnauthorizedOperation", "times": "always"}
        suite["scenarios"][0]["steps"].append({"do": "destroy", "refresh": False, "faults": [refusal]})
        assert len(chaos("run suite.yaml --driver sdk", suite)[2][0]["swept"]) == size
        lines = next(Path("out").glob("scenarios/*/journal.jsonl")).read_text().splitlines()[-3:]
        sweeps.append(json.loads(lines[1])["wall"] - json.loads(lines[0])["wall"])
    print(f"sweeping 1,000 to 10,000 resources: {sweeps[0]:.2f} s to {sweeps[1]:.2f} s ({sweeps[1] / sweeps[0]:.1f}x)")


def sdk() -> None:
    took, memory, results = chaos(f"run {REPO}/suites --driver sdk")
    wait = next(result for result in results if "waits for the range" in result["name"])["steps"][1]
    print(
        f"{len(results)} sdk scenarios: {took:.2f} s, {memory:.0f} MB; the IPAM destroy {wait['duration_s']:.0f} s in {wait['wall_s']:.2f} s"
    )
    plain = chaos(f"explore {NETWORK}.yaml --driver sdk --no-shortcuts")[0]
    took, _, results = chaos(f"explore {NETWORK}.yaml --driver sdk")
    print(f"the sdk exploration, {len(results)} trials: {took:.1f} s, and {plain:.1f} s without shortcuts")


def bare_cli(program: Path, sim: str, *verbs: str) -> list[float]:
    """Gives the seconds of `init` and of each verb, without chaos between Terraform and the cloud."""
    # Should the endpoint be ignored, calls end at the same loopback server.
    where = f"AWS_REGION=us-east-1 AWS_ENDPOINT_URL=http://{sim} HTTPS_PROXY=http://{sim}"
    # S3 Control puts the account's id before the host, which an address cannot take.
    where += f" AWS_ENDPOINT_URL_S3_CONTROL=http://s3-control.test HTTP_PROXY=http://{sim}"
    folder, times = shutil.copytree(program, "bare"), [time.perf_counter()]
    for verb in ("init", *verbs):
        output(f"{where} terraform -chdir={folder} {verb} {'-auto-approve' if verb in ('apply', 'destroy') else ''}")
        times.append(time.perf_counter())
    return [end - start for start, end in pairwise(times)]


def terraform() -> None:
    program = {"program": {"terraform": str(NETWORK)}}
    with serving(SIM) as (sim, _, _):
        times = bare_cli(NETWORK, sim, "apply", "destroy")
        whole, _, results = chaos(
            f"run suite.yaml --provider 6.46.0 {real(sim)}", {**program, "scenarios": scenario("create", "destroy")}
        )
    steps, plain = sum(step["wall_s"] for step in results[0]["steps"]), sum(times[1:])
    print(f"apply and destroy: {plain:.1f} s bare, {steps:.1f} s under chaos ({steps / plain:.2f}x)")
    print(f"with init and the final inventory: {sum(times):.1f} s bare, {whole:.1f} s under chaos")


def wait() -> None:
    for clock in ("warp", "skip"):
        results = chaos(
            f"run {REPO}/suites/ipam-vpc.yaml --driver terraform --provider 6.46.0 --clock {clock} --scenario *waits*"
        )[2]
        entries = [
            json.loads(line) for line in next(Path("out").glob("scenarios/*/journal.jsonl")).read_text().splitlines()
        ]
        polls = [
            entry["wall"]
            for entry in entries
            if entry.get("action") in ("DeleteVpc", "GetIpamPoolAllocations") and entry["step"] == 2
        ]
        deleted, step = (
            next(entry["wall"] for entry in entries if entry.get("action") == "DeleteVpc"),
            results[0]["steps"][1],
        )
        print(
            f"the IPAM destroy on {clock}: {step['duration_s']:.0f} s in {step['wall_s']:.1f} s, of which the wait {polls[-1] - deleted:.1f} s"
        )


def trial() -> None:
    suite = {"program": {"terraform": str(NETWORK)}, "scenarios": scenario("create", "create", "check", "destroy")}
    plain = chaos("run suite.yaml --provider 6.46.0 --clock skip", suite)[0]
    # Shards are dealt out by name, so one is an even sample of calls and faults.
    trials = chaos(f"explore {NETWORK} --provider 6.46.0 --jobs 1 --shard 1/8 --fresh")[2]
    # A trial that shared a run has no time of its own.
    times = [trial["wall_s"] for trial in trials if "shortcut" not in trial]
    mean = statistics.mean(times)
    print(f"a plain run: {plain:.1f} s; the mean of {len(times)} trials: {mean:.1f} s ({mean / plain:.2f} of it)")
    print(f"the slowest trial: {max(times):.1f} s ({max(times) / plain:.2f} of it)")


def vpc() -> None:
    Path("vpc").mkdir()
    Path("vpc/main.tf").write_text('resource "aws_vpc" "main" {\n  cidr_block = "10.0.0.0/16"\n}\n')
    with serving(SIM) as (sim, _, _):
        plain = sum(bare_cli(Path("vpc"), sim, "apply", "plan", "destroy"))
    first, again = (chaos("run vpc")[0] for _ in range(2))
    print(f"one VPC: {plain:.1f} s bare, {first:.1f} s under chaos, and {again:.1f} s again ({again / plain:.2f}x)")


def fit() -> None:
    took, _, results = chaos(f"run {REPO}/tests/fixtures/team/live/app")
    assumptions = len(json.loads(Path("out/result.json").read_text())["assumptions"])
    rest = took - sum(step["wall_s"] for step in results[0]["steps"])
    print(f"a folder with {assumptions} assumptions: {took:.1f} s, of which {rest:.1f} s outside its steps")


def megabytes(pid: str) -> float:
    """Of a process and all beneath it. A page that several share is counted once."""
    try:
        own = re.findall(r"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.MULTILINE)
        children = " ".join(file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children"))
    except OSError:
        return 0
    return sum(map(int, own)) / 1e3 + sum(map(megabytes, children.split()))


def explored(what: str, program: Path) -> float:
    """Explores a folder whole, prints the figures, and gives the seconds."""
    started, first, peak = time.perf_counter(), math.inf, 0.0
    with open("said", "w") as said:
        process = subprocess.Popen(["chaos", "explore", program, "--out", "out"], stdout=said, stderr=said)
        while process.poll() is None:
            peak = max(peak, megabytes(str(process.pid)))
            if re.search(r"^\[\d+/\d+\] (leak|stuck)", Path("said").read_text(), re.MULTILINE):
                first = min(first, time.perf_counter() - started)
            time.sleep(1)
    took = time.perf_counter() - started
    assert process.returncode in (0, 1), Path("said").read_text()
    trials = json.loads(Path("out/result.json").read_text())["scenarios"]
    print(f"{what}: {len(trials)} trials in {took:.0f} s, the first finding after {first:.0f} s, at most {peak:.0f} MB")
    findings = [finding for trial in trials for finding in trial["findings"]]
    placed = sum("address" in finding and "line" in finding for finding in findings)
    remedies = [finding["remedy"] for finding in findings]
    offers = [remedy for remedy in remedies if re.search(r"\bimport |state rm ", " ".join(remedy["commands"]))]
    print(f"  {placed} of {len(findings)} findings have one address and line")
    print(f"  {sum(remedy['verified'] for remedy in offers)} of {len(offers)} imports and removals are verified")
    return took


def causes(folder: str) -> set[str]:
    """A stop loses whatever is being made, so the calls that time it are no part of its cause."""
    found = json.loads(Path(folder, "result.json").read_text())["causes"]
    return {re.sub(r" while it waits for .*?(?=, [a-z])", "", cause["explanation"]) for cause in found}


def network() -> None:
    took, started = explored("the network", NETWORK), time.perf_counter()
    released = [os.environ["CHAOS_RELEASED"], "explore", str(NETWORK), "-q", "--out", "released"]
    assert subprocess.run(released, stdout=subprocess.DEVNULL, check=False).returncode in (0, 1)
    baseline, now, then = time.perf_counter() - started, causes("out"), causes("released")
    print(f"  the first release takes {baseline:.0f} s ({took / baseline:.2f}x); {len(now & then)} causes are the same")
    for cause in sorted(now ^ then):
        print(f"  only {'now' if cause in now else 'then'}: {cause}")


def service() -> None:
    program = shutil.copytree(REPO / "suites/programs/web-service", Path("service"))
    with serving(SIM) as (sim, _, _):
        plain = sum(bare_cli(program, sim, "apply", "destroy")[1:])
    whole = explored("the web service", program)
    alarms = program / "alarms.tf"
    alarms.write_text(alarms.read_text().replace("evaluation_periods  = 5", "evaluation_periods  = 3"))
    again = explored("with one alarm changed", program)
    print(f"that is {whole / plain:.1f}x the bare apply and destroy ({plain:.0f} s), and then {again / whole:.2f}x")


if __name__ == "__main__":
    for variable in [name for name in os.environ if name.startswith("AWS_") or name.upper().endswith("_PROXY")]:
        del os.environ[variable]
    os.environ.update(AWS_ACCESS_KEY_ID="test", AWS_SECRET_ACCESS_KEY="test", AWS_EC2_METADATA_DISABLED="true")
    # A child starts with the peak memory of this process, which `scale` raises, so `sdk` comes before it.
    in_order = (cloud, gateway, sdk, scale, terraform, wait, trial, vpc, fit, network, service)
    benchmarks = {bench.__name__: bench for bench in in_order}
    for name in sys.argv[1:] or benchmarks:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            # Nothing is remembered from an earlier benchmark.
            os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"
            benchmarks[name]()
            sys.stdout.flush()
