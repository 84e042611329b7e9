#!/usr/bin/env python3
"""The benchmark's tools on Python's FastMCP."""

import socket
import sys
from typing import Any, Literal

import uvicorn
from fastmcp import FastMCP
from pydantic import BaseModel

DESCRIPTION = "Price an order for one customer, in the smallest unit of the currency."


class Quote(BaseModel):
    customer: str
    cents: int
    express: bool


class Row(BaseModel):
    number: int
    customer: str
    cents: int
    status: Literal["current", "overdue"]
    paid: bool


class Rows(BaseModel):
    rows: list[Row]


async def quote(customer: str, quantity: int, express: bool) -> Quote:
    return Quote(customer=customer, cents=quantity * 1250, express=express)


async def reverse(rows: list[Row]) -> Rows:
    return Rows(rows=rows[::-1])


async def search(filter: dict[str, Any]) -> dict[str, Any]:
    return {"filter": filter}


server = FastMCP("peer")
for name in ["quote", "place", *(f"quote_{n:03}" for n in range(4, 300))]:
    server.tool(quote, name=name, description=DESCRIPTION)
for tool in (reverse, search):
    server.tool(tool, description=DESCRIPTION)

if "--http" in sys.argv:
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(listener.getsockname()[1], flush=True)
    app = server.http_app(path="/mcp", json_response=True, stateless_http=True)
    uvicorn.Server(uvicorn.Config(app, log_level="error", timeout_keep_alive=600)).run(sockets=[listener])
else:
    server.run(show_banner=False, log_level="ERROR")
