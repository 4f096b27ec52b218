"""The tools that the conformance scenarios call, under the names they expect."""

import time
from collections.abc import Callable

import library
from call import INVALID_PARAMS, Call, Failure, Json
from content import audio, embedded, field, form, image, result, roots, sample, text

Handler = Callable[[Call], Json]

STRING = {"type": "string"}
TOOLS: dict[str, tuple[Json, Handler]] = {}


def add(name: str, handler: Handler, **schema: object) -> None:
    definition = {
        "name": name,
        "description": name.replace("_", " "),
        "inputSchema": {"type": "object", **schema},
    }
    TOOLS[name] = definition, handler


def tool(handler: Handler) -> Handler:
    add(handler.__name__, handler)
    return handler


def list_tools(_: Call) -> Json:
    return {"tools": [definition for definition, _ in list(TOOLS.values())]}


def call_tool(call: Call) -> Json:
    if call.params["name"] not in TOOLS:
        raise Failure(INVALID_PARAMS, "no such tool")
    return TOOLS[call.params["name"]][1](call)


def saying(*blocks: Json) -> Handler:
    return lambda _: result(*blocks)


def asking(**questions: Json) -> Handler:
    return lambda call: result(text(call.ask(**questions)))


add("test_simple_text", saying(text("Plain words")))
add("test_image_content", saying(image()))
add("test_audio_content", saying(audio()))
add("test_embedded_resource", saying(embedded("test://embedded-resource")))
add("test_multiple_content_types", saying(text("Three kinds"), image(), embedded("test://mixed")))
add("test_error_handling", lambda _: result(text("It broke")) | {"isError": True})
add("test_reconnection", saying(text("The stream is the gateway's to close")))
add(
    "test_header_argument",
    lambda call: result(text(call.arguments)),
    properties={"region": STRING | {"x-mcp-header": "Region"}},
)
add(
    "json_schema_2020_12_tool",
    lambda call: result(text(call.arguments)),
    **{
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$defs": {"address": {"$anchor": "addressDef", "type": "object"}},
        "properties": {"address": {"$ref": "#/$defs/address"}, "phone": STRING, "email": STRING},
        "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
        "if": {"required": ["address"]},
        "then": {"required": ["phone"]},
        "else": {"required": ["email"]},
        "additionalProperties": False,
    },
)


@tool
def test_tool_with_logging(call: Call) -> Json:
    for stage in ("begun", "halfway", "done"):
        call.log(stage)
        time.sleep(0.02)
    return result(text("Logged"))


add("test_logging_tool", test_tool_with_logging)


@tool
def test_tool_with_progress(call: Call) -> Json:
    for done in (0, 50, 100):
        call.progress(done, 100)
        time.sleep(0.05)
    return result(text("Finished"))


@tool
def test_trigger_tool_change(call: Call) -> Json:
    add(f"added_{len(TOOLS)}", saying(text("New")))
    call.list_changed("tools")
    return result(text("Added a tool"))


@tool
def test_trigger_prompt_change(call: Call) -> Json:
    library.PROMPTS[f"added_{len(library.PROMPTS)}"] = (), lambda _: [text("New")]
    call.list_changed("prompts")
    return result(text("Added a prompt"))


@tool
def test_missing_capability(call: Call) -> Json:
    call.require("sampling")
    return result(text(call.ask(reply=sample("Say something"))))


add(
    "test_sampling",
    lambda call: result(text(call.ask(reply=sample(call.arguments["prompt"])))),
    properties={"prompt": STRING},
    required=["prompt"],
)
add(
    "test_elicitation",
    lambda call: result(
        text(call.ask(user=form(call.arguments["message"], {"username": STRING, "email": STRING})))
    ),
    properties={"message": STRING},
    required=["message"],
)

DEFAULTS = {
    "name": STRING | {"default": "John Doe"},
    "age": {"type": "integer", "default": 30},
    "score": {"type": "number", "default": 95.5},
    "status": STRING | {"enum": ["active", "inactive", "pending"], "default": "active"},
    "verified": {"type": "boolean", "default": True},
}
OPTIONS = STRING | {"enum": ["option1", "option2", "option3"]}
TITLED = [{"const": f"value{number}", "title": f"Value {number}"} for number in (1, 2, 3)]
ENUMS = {
    "untitledSingle": OPTIONS,
    "titledSingle": STRING | {"oneOf": TITLED},
    "legacyEnum": STRING | {"enum": ["opt1", "opt2", "opt3"], "enumNames": ["1", "2", "3"]},
    "untitledMulti": {"type": "array", "items": OPTIONS},
    "titledMulti": {"type": "array", "items": {"anyOf": TITLED}},
}
add("test_elicitation_sep1034_defaults", asking(details=form("Check these", DEFAULTS)))
add("test_elicitation_sep1330_enums", asking(choices=form("Choose", ENUMS)))
add("test_streaming_elicitation", asking(user_name=field("name")))
add("test_input_required_result_elicitation", asking(user_name=field("name")))
add("test_input_required_result_sampling", asking(capital_question=sample("Name a capital")))
add("test_input_required_result_list_roots", asking(client_roots=roots()))
add("test_input_required_result_tampered_state", asking(confirm=field("ok", "boolean")))
add(
    "test_input_required_result_multiple_inputs",
    asking(user_name=field("name"), greeting=sample("Greet me"), client_roots=roots()),
)


@tool
def test_input_required_result_request_state(call: Call) -> Json:
    call.ask(confirm=field("ok", "boolean"))
    return result(text("state-ok" if call.kept_state() else "the state was lost"))


@tool
def test_input_required_result_multi_round(call: Call) -> Json:
    return result(text(call.ask(step1=field("name")) | call.ask(step2=field("color"))))


@tool
def test_input_required_result_capabilities(call: Call) -> Json:
    questions = {"elicitation": field("name"), "sampling": sample("Greet me")}
    possible = {kind: ask for kind, ask in questions.items() if kind in call.capabilities()}
    return result(text(call.ask(**possible)))
