"""A model that follows a script, in the streaming formats of Anthropic, OpenAI and Google.

A step is text, or a tool's name with its arguments. Each call reports the same tokens.
"""

import json

FRESH, CACHED, WRITTEN = 70, 30, 9


class ScriptedModel:
    def __init__(self, steps):
        self.steps, self.asked = list(steps), []

    def __call__(self, request):
        path = request.path.partition("?")[0]
        speak = next((speak for ending, speak in FORMATS.items() if path.endswith(ending)), None)
        if speak is None:
            return request.reply({"error": {"message": "Not scripted."}}, status=404)
        # An agent's own errands, such as naming the session, come with one tool at most.
        is_the_work = len(_tools(request.json)) > 1
        step = self.steps.pop(0) if is_the_work and self.steps else "Nothing more."
        if is_the_work:
            self.asked.append(request.body.decode())
        events = speak(step, f"call{len(self.asked)}", request.json)
        lines = [
            f"{'event: ' + one['type'] + chr(10) if 'type' in one else ''}data: {json.dumps(one)}"
            for one in events
        ]
        return request.reply("".join(f"{line}\n\n" for line in lines), kind="text/event-stream")


def _tools(request):
    return [one for tool in request.get("tools") or [] for one in tool.get("functionDeclarations", [tool])]


def _anthropic(step, call, request):
    if isinstance(step, str):
        block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}, "end_turn"
    else:
        block = {"type": "tool_use", "id": f"toolu_{call}", "name": step[0], "input": {}}
        delta, reason = {"type": "input_json_delta", "partial_json": json.dumps(step[1])}, "tool_use"
    usage = {"input_tokens": FRESH, "cache_read_input_tokens": CACHED, "output_tokens": WRITTEN}
    message = {"id": f"msg_{call}", "type": "message", "role": "assistant", "model": request["model"]}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def _openai(step, call, request):
    if isinstance(step, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    elif isinstance(step[1], str):
        item = {"type": "custom_tool_call", "call_id": call, "name": step[0], "input": step[1]}
    else:
        namespace, _, name = step[0].rpartition(".")
        item = {"type": "function_call", "call_id": call, "name": name, "arguments": json.dumps(step[1])}
        item |= {"namespace": namespace} if namespace else {}
    usage = {
        "input_tokens": FRESH + CACHED,
        "input_tokens_details": {"cached_tokens": CACHED},
        "output_tokens": WRITTEN,
        "total_tokens": FRESH + CACHED + WRITTEN,
    }
    return [
        {"type": "response.created", "response": {"id": call}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": call, "usage": usage}},
    ]


def _google(step, call, request):
    part = {"text": step} if isinstance(step, str) else {"functionCall": {"name": step[0], "args": step[1]}}
    usage = {
        "promptTokenCount": FRESH + CACHED,
        "cachedContentTokenCount": CACHED,
        "candidatesTokenCount": WRITTEN,
    }
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": usage}]


FORMATS = {"/v1/messages": _anthropic, "/responses": _openai, ":streamGenerateContent": _google}
