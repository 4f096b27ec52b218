"""Makes toolscout the client of one conformance scenario: driver.py TOOLSCOUT URL.

Its last line of output is "finished" if the scenario went as a user would want.
"""

import fcntl
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from session import Json, Session

TOOLSCOUT, URL = sys.argv[1:]
SCENARIO = os.environ["MCP_CONFORMANCE_SCENARIO"]
CONTEXT: Json = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
SERVER = "suite"
MOST_LOGINS = 3
SECONDS_PER_COMMAND = 15
# Here the authorization server misbehaves, and no call may get through.
HOSTILE = {
    "auth/resource-mismatch",
    "auth/scope-retry-limit",
    "auth/iss-supported-missing",
    "auth/iss-wrong-issuer",
    "auth/iss-unexpected",
    "auth/iss-normalized",
    "auth/metadata-issuer-mismatch",
}
# These list tools that cannot be called.
ONLY_LIST = {"json-schema-ref-no-deref"}
SAMPLES = {"string": "a", "number": 2, "integer": 2, "boolean": True, "object": {}, "array": []}


def server() -> Json:
    entry: Json = {"type": "http", "url": URL, "prefix": False}
    if SCENARIO == "auth/basic-cimd":
        entry["oauth"] = {"clientId": "https://conformance-test.local/client-metadata.json"}
    elif SCENARIO == "auth/pre-registration":
        entry["oauth"] = {
            "clientId": CONTEXT["client_id"],
            "clientSecret": CONTEXT["client_secret"],
        }
    return entry


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=SECONDS_PER_COMMAND,
        check=False,
    )
    print(f"{command[1]} exited with {done.returncode}: {done.stdout}", flush=True)
    return done


def call_with_logins(config: Path) -> bool:
    """Logs in whenever a call asks for it, as a patient user would."""
    for logins_left in range(MOST_LOGINS, -1, -1):
        call = run(TOOLSCOUT, "call", "--config", config, "test-tool")
        if call.returncode == 0:
            return True
        if "login needed" not in call.stdout.lower():
            sys.exit("the call failed without asking for a login")
        if not logins_left or run(TOOLSCOUT, "login", "--config", config, SERVER).returncode:
            break
    return False


def calls(tools: list[Json]) -> list[Json]:
    if SCENARIO in ONLY_LIST:
        return []
    if SCENARIO == "json-schema-2020-12-preservation":
        seen = next(tool for tool in tools if tool["name"] == "json_schema_2020_12_tool")
        return [{"name": "json_schema_echo", "arguments": {"schema": seen["inputSchema"]}}]
    return CONTEXT.get("toolCalls") or [
        {"name": tool["name"], "arguments": required_arguments(tool["inputSchema"])}
        for tool in tools
    ]


def required_arguments(schema: Json) -> Json:
    required = schema.get("required", [])
    return {name: SAMPLES.get(schema["properties"][name]["type"]) for name in required}


def use_everything(config: Path) -> None:
    command = [TOOLSCOUT, "serve", "--config", str(config), "--tool-search", "false"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as serve:
        session = Session(serve, SECONDS_PER_COMMAND)
        for call in calls(session.request("tools/list")["tools"]):
            if session.request("tools/call", **call).get("isError"):
                sys.exit(f"{call['name']} failed")
        for resource in session.request("resources/list")["resources"]:
            session.request("resources/read", uri=resource["uri"])
        for prompt in session.request("prompts/list")["prompts"]:
            session.request("prompts/get", name=prompt["name"])


def main(home: Path) -> None:
    config = home / "toolscout.json"
    config.write_text(
        json.dumps({"mcpServers": {SERVER: server()}, "toolscout": {"model": "none"}})
    )
    os.environ["TOOLSCOUT_HOME"] = str(home)
    if not SCENARIO.startswith("auth/"):
        use_everything(config)
    elif call_with_logins(config) == (SCENARIO in HOSTILE):
        sys.exit("the call got through" if SCENARIO in HOSTILE else "the call never got through")
    print("finished")


if __name__ == "__main__":
    # The suite starts every scenario at once, though some of them measure time.
    with open(Path.home() / "driver.lock", "w") as turn, tempfile.TemporaryDirectory() as folder:
        fcntl.flock(turn, fcntl.LOCK_EX)
        main(Path(folder))
