"""Content blocks and questions, as they go on the wire."""

import base64
import io
import struct
import wave
import zlib

from call import Json


def png() -> str:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    one_grey_pixel = [
        b"IHDR" + struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0),
        b"IDAT" + zlib.compress(b"\x00\x80"),
        b"IEND",
    ]
    return base64.b64encode(b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, one_grey_pixel))).decode()


def image() -> Json:
    return {"type": "image", "mimeType": "image/png", "data": png()}


def audio() -> Json:
    file = io.BytesIO()
    with wave.open(file, "wb") as silence:
        silence.setparams((1, 2, 8000, 0, "NONE", ""))
        silence.writeframes(bytes(16))
    data = base64.b64encode(file.getvalue()).decode()
    return {"type": "audio", "mimeType": "audio/wav", "data": data}


def text(words: object) -> Json:
    return {"type": "text", "text": str(words)}


def embedded(uri: str) -> Json:
    return {"type": "resource", "resource": {"uri": uri, "mimeType": "text/plain", "text": "Tide"}}


def result(*blocks: Json) -> Json:
    return {"content": list(blocks)}


def form(message: str, properties: Json, required: tuple[str, ...] = ()) -> Json:
    schema = {"type": "object", "properties": properties, "required": required}
    return {
        "method": "elicitation/create",
        "params": {"message": message, "requestedSchema": schema},
    }


def field(name: str, kind: str = "string") -> Json:
    return form(f"Fill in {name}", {name: {"type": kind}}, (name,))


def sample(prompt: str) -> Json:
    params = {"messages": [{"role": "user", "content": text(prompt)}], "maxTokens": 100}
    return {"method": "sampling/createMessage", "params": params}


def roots() -> Json:
    return {"method": "roots/list", "params": {}}
