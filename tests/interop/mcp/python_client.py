"""Drives a server with the official Python client.

python_client.py stdio SERVER
python_client.py http URL TOKEN MODE INVOICE
"""

import asyncio
import json
import os
import pty
import sys

import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp_types import ElicitResult


async def drive_stdio(server: str, mode: str) -> None:
    shown = []
    steps = []

    async def ask(_context, question):
        shown.append(question.message)
        if "invoice 7" in question.message:
            return ElicitResult(action="accept", content={"confirm": True})
        return ElicitResult(action="decline")

    async def on_progress(done, _total, _message):
        steps.append(done)

    def shaped(value):
        return {"result": value} if mode == "legacy" else value

    command = StdioServerParameters(command=server, args=["memory:", "ada"])
    async with Client(command, mode=mode, elicitation_callback=ask) as client:

        async def output(name, **arguments):
            return (await client.call_tool(name, arguments)).structured_content

        async def failure(name, **arguments):
            return json.loads((await client.call_tool(name, arguments)).content[0].text)

        names = [tool.name for tool in (await client.list_tools()).tools]
        assert "forest" in names and "salaries" not in names
        assert await output("add", a=2, b=3) == {"sum": 5}
        assert await output("exact", n=2**64 - 1) == shaped(2**64 - 1)
        assert await output("forest") == shaped([[[]]])
        assert await output("nothing") == shaped(None)
        assert await output("noisy") == shaped(True)
        assert (await failure("add", a=2))["code"] == "INPUT_INVALID"
        try:
            await client.call_tool("salaries", {})
            raise AssertionError("a hidden capability answered")
        except MCPError as error:
            assert error.code == -32602

        await client.call_tool("count", {"steps": 3, "pause_ms": 50}, progress_callback=on_progress)
        assert steps == [1, 2, 3]

        assert (await output("write_off", id=7, pin="4711"))["signed"]
        assert (await failure("write_off", id=8))["code"] == "APPROVAL_REJECTED"
        assert (await failure("close_year"))["status"] == "approval_required"
        assert len(shown) == 2 and "Acme owes" in shown[0] and "4711" not in shown[0]
        assert await output("history") == shaped(["counted", "wrote off 7"])


def type_at_a_terminal(server: str, ending: bytes) -> None:
    child, terminal = pty.fork()
    if child == 0:
        os.execv(server, [server, "memory:", "ada"])
    os.write(terminal, b'{"jsonrpc":"2.0","id":1,"method":"ping"}\n')
    screen = b""
    while b'"result":{}' not in screen:
        screen += os.read(terminal, 1024)
    os.write(terminal, ending)
    assert os.waitpid(child, 0)[1] == 0


async def approve_over_http(url: str, token: str, mode: str, invoice: str) -> None:
    headers = {"authorization": f"Bearer {token}"}
    async with httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http:

        async def ask(_context, question):
            assert question.mode == "url"
            assert (await http.post(question.url, content="ada")).status_code == 204
            return ElicitResult(action="accept")

        transport = streamable_http_client(url, http_client=http)
        async with Client(transport, mode=mode, elicitation_callback=ask) as client:
            result = await client.call_tool("write_off", {"id": int(invoice)})
            assert result.structured_content["id"] == int(invoice)


if __name__ == "__main__":
    if sys.argv[1] == "http":
        asyncio.run(approve_over_http(*sys.argv[2:]))
    else:
        for control_key in (b"\x03", b"\x04"):
            type_at_a_terminal(sys.argv[2], control_key)
        for era in ("auto", "legacy"):
            asyncio.run(drive_stdio(sys.argv[2], era))
