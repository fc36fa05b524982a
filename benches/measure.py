"""The benchmarks. Each is measured beside its baseline, in the same run, on loopback only."""

import http.client
import json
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
from pathlib import Path
from typing import Any

REPO = Path(__file__).resolve().parent.parent
NETWORK = REPO / "tests/fixtures/network"
CLIENT = f"python3 -B {REPO}/benches/client.py"
HEADERS = {
    "Content-Type": "application/x-www-form-urlencoded",
    "Authorization": "AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/ec2/aws4_request, SignedHeaders=host, Signature=0",
}
CALLS = {
    "describe": "Action=DescribeVpcs&Version=2016-11-15",
    "create": "Action=CreateVpc&CidrBlock=10.0.0.0/16&Version=2016-11-15",
}
SIM = "chaos sim --instant --no-quotas --listen 127.0.0.1:{port}"
SERVERS = {
    "chaos sim": SIM,
    "ministack": "env GATEWAY_PORT={port} BIND_HOST=127.0.0.1 ministack",
    "moto": "moto_server -H 127.0.0.1 -p {port}",
}


def post(address: str, body: str) -> None:
    connection = http.client.HTTPConnection(address, timeout=60)
    connection.request("POST", "/", body, HEADERS)
    assert connection.getresponse().status == 200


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
                post(address, CALLS["describe"])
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
            post(address, CALLS["create"])
            rates = []
            for call, body in CALLS.items():
                headers = "".join(f'wrk.headers["{key}"] = "{value}"\n' for key, value in HEADERS.items())
                Path("call.lua").write_text(f'wrk.method = "POST"\nwrk.body = "{body}"\n{headers}')
                report = output(f"wrk -t1 -c4 -d3s -s call.lua http://{address}/")
                assert "Non-2xx" not in report, report
                rates.append(f"{float(report.split('Requests/sec:')[1].split()[0]):.0f} {call}s/s")
            print(f"{name}: {', '.join(rates)}; first answer after {start * 1e3:.0f} ms; idle {memory:.0f} MB")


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


def terraform() -> None:
    program = {"program": {"terraform": str(NETWORK)}}
    with serving(SIM) as (sim, _, _):
        # Should the endpoint be ignored, calls end at the same loopback server.
        bare = f"AWS_ENDPOINT_URL=http://{sim} HTTPS_PROXY=http://{sim} terraform -chdir={shutil.copytree(NETWORK, 'bare')}"
        times = [time.perf_counter()]
        for command in ("init", "apply -auto-approve", "destroy -auto-approve"):
            output(f"{bare} {command}")
            times.append(time.perf_counter())
        whole, _, results = chaos(
            f"run suite.yaml --provider 6.46.0 {real(sim)}", {**program, "scenarios": scenario("create", "destroy")}
        )
    steps, plain = sum(step["wall_s"] for step in results[0]["steps"]), times[3] - times[1]
    print(f"apply and destroy: {plain:.1f} s bare, {steps:.1f} s under chaos ({steps / plain:.2f}x)")
    print(f"with init and the final inventory: {times[3] - times[0]:.1f} s bare, {whole:.1f} s under chaos")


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


if __name__ == "__main__":
    for variable in [name for name in os.environ if name.startswith("AWS_") or name.upper().endswith("_PROXY")]:
        del os.environ[variable]
    os.environ.update(AWS_ACCESS_KEY_ID="test", AWS_SECRET_ACCESS_KEY="test", AWS_EC2_METADATA_DISABLED="true")
    # A child starts with the peak memory of this process, which `scale` raises, so `sdk` comes before it.
    benchmarks = {bench.__name__: bench for bench in (cloud, gateway, sdk, scale, terraform, wait, trial)}
    for name in sys.argv[1:] or benchmarks:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            benchmarks[name]()
            sys.stdout.flush()
