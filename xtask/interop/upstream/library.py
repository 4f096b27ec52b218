"""The prompts and resources that the conformance scenarios ask for."""

import re
from collections.abc import Callable

from call import INVALID_PARAMS, Call, Failure, Json
from content import embedded, field, image, png, text

PROMPTS: dict[str, tuple[tuple[str, ...], Callable[[Call], list[Json]]]] = {
    "test_simple_prompt": ((), lambda _: [text("Plain words")]),
    "test_prompt_with_arguments": (("arg1", "arg2"), lambda call: [text(call.arguments)]),
    "test_prompt_with_embedded_resource": (
        ("resourceUri",),
        lambda call: [embedded(call.arguments["resourceUri"]), text("Read this")],
    ),
    "test_prompt_with_image": ((), lambda _: [image(), text("Look at this")]),
    "test_input_required_result_prompt": (
        (),
        lambda call: [text(call.ask(user_context=field("context")))],
    ),
}
RESOURCES = {
    "test://static-text": {"mimeType": "text/plain", "text": "Plain words"},
    "test://static-binary": {"mimeType": "image/png", "blob": png()},
    "test://watched-resource": {"mimeType": "text/plain", "text": "Watched"},
}


def list_prompts(_: Call) -> Json:
    prompts = [
        {
            "name": name,
            "description": name.replace("_", " "),
            "arguments": [{"name": argument, "required": True} for argument in arguments],
        }
        for name, (arguments, _) in list(PROMPTS.items())
    ]
    return {"prompts": prompts}


def get_prompt(call: Call) -> Json:
    if call.params["name"] not in PROMPTS:
        raise Failure(INVALID_PARAMS, "no such prompt")
    blocks = PROMPTS[call.params["name"]][1](call)
    return {"messages": [{"role": "user", "content": block} for block in blocks]}


def complete(call: Call) -> Json:
    start = call.params["argument"]["value"]
    return {"completion": {"values": [f"{start}1", f"{start}2"]}}


def list_resources(_: Call) -> Json:
    return {"resources": [{"uri": uri, "name": uri, "description": uri} for uri in RESOURCES]}


def list_templates(_: Call) -> Json:
    return {"resourceTemplates": [{"uriTemplate": "test://template/{id}/data", "name": "data"}]}


def read_resource(call: Call) -> Json:
    uri = call.params["uri"]
    if uri in RESOURCES:
        return {"contents": [{"uri": uri, **RESOURCES[uri]}]}
    if found := re.fullmatch("test://template/([^/]+)/data", uri):
        return {"contents": [{"uri": uri, "mimeType": "text/plain", "text": f"Item {found[1]}"}]}
    raise Failure(call.missing_resource, "no such resource", {"uri": uri})
