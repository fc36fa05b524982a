"""Prints the median time of one signed DescribeVpcs, in microseconds, on one connection that stays open.

With an address it calls that over plain HTTP. Without one it calls EC2 over TLS through HTTPS_PROXY, as a tool does.
"""

import os
import socket
import ssl
import statistics
import sys
import time

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

HOST = "ec2.us-east-1.amazonaws.com"
BODY = "Action=DescribeVpcs&Version=2016-11-15"


def connect(address: str | None) -> socket.socket:
    host, port = (address or os.environ["HTTPS_PROXY"].removeprefix("http://")).split(":")
    stream = socket.create_connection((host, int(port)))
    stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if address:
        return stream
    stream.sendall(f"CONNECT {HOST}:443 HTTP/1.1\r\n\r\n".encode())
    stream.recv(4096)
    return ssl.create_default_context().wrap_socket(stream, server_hostname=HOST)


def main(calls: int, address: str | None) -> None:
    request = AWSRequest("POST", f"https://{HOST}/", {"Content-Type": "application/x-www-form-urlencoded"}, BODY)
    keys = Credentials(os.environ["AWS_ACCESS_KEY_ID"], os.environ["AWS_SECRET_ACCESS_KEY"])
    SigV4Auth(keys, "ec2", "us-east-1").add_auth(request)
    headers = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    message = f"POST / HTTP/1.1\r\nHost: {HOST}\r\n{headers}Content-Length: {len(BODY)}\r\n\r\n{BODY}".encode()
    stream, times = connect(address), []
    stream.settimeout(10)
    for _ in range(calls):
        started, reply = time.perf_counter(), b""
        stream.sendall(message)
        while b"</DescribeVpcsResponse>" not in reply:
            reply += stream.recv(65536) or sys.exit(f"no answer: {reply!r}")
        times.append(time.perf_counter() - started)
    print(f"median {statistics.median(times) * 1e6:.0f}")


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else None)
