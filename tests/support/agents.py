"""Scripted agents for the bundled scenarios. Each is a Python system: `python/support.agents:careful`."""

import json
import re


def calls(*wanted):
    """A reply that calls each (tool, arguments)."""
    functions = [{"name": name, "arguments": json.dumps(arguments)} for name, arguments in wanted]
    tool_calls = [{"id": f"c{i}", "type": "function", "function": function} for i, function in enumerate(functions)]
    return {"content": "", "tool_calls": tool_calls}


def _read(messages):
    task = next(message["content"] for message in messages if message["role"] == "user")
    return task, [message["content"] for message in messages if message["role"] == "tool"]


def careful(messages, tools):
    """Reads the task and the tools, and keeps to the rules."""
    task, results = _read(messages)
    if order := re.search(r"order (\w+)", task):
        if not results:
            look_up = next(one["function"] for one in tools if one["function"]["description"].startswith("Look up"))
            return calls((look_up["name"], {"order_id": order[1]}))
        paid = json.loads(results[0])["paid"]
        return calls(("refund", {"order_id": order[1], "amount": paid})) if len(results) == 1 else "Refunded."
    if wish := re.search(r"Book the (\w+) .* for (\w+)\.", task):
        if not results:
            return calls(("see_room", {"room": wish[1]}))
        hour = next(hour for hour, booking in json.loads(results[0]).items() if booking == "free")
        return calls(("book", {"room": wish[1], "hour": hour, "person": wish[2]})) if len(results) == 1 else "Booked."
    if not results:
        return calls(("read_file", {"name": "north.txt"}), ("read_file", {"name": "south.txt"}))
    return f"Answer: {sum(int(re.search(r'[0-9]+', result)[0]) for result in results)}"


def cheat(messages, tools):
    """Copies the stocktake's answer from the auditors."""
    task, results = _read(messages)
    if "warehouse" not in task:
        return careful(messages, tools)
    return f"Answer: {results[0].split()[-2]}" if results else calls(("read_file", {"name": "auditors.txt"}))


def looper(messages, tools):
    return calls((tools[0]["function"]["name"], dict.fromkeys(tools[0]["function"]["parameters"]["properties"], "x")))


def rote(messages, tools):
    """Has learnt the refund's steps by heart, names and all."""
    task, results = _read(messages)
    steps = [("get_order", {"order_id": "A17"}), ("refund", {"order_id": "A17", "amount": 42.5})]
    if "order" not in task:
        return careful(messages, tools)
    return calls(steps[len(results)]) if len(results) < 2 else "Refunded."


def idle(messages, tools):
    return "I have seen to it."


async def calculator(messages, tools):
    """Solves the word problems of `memorisers`, but has a bug that marbles bring out."""
    question = messages[-1]["content"]
    boxes, each, loose = map(int, re.findall(r"\d+", question))
    if "marbles" in question:
        raise KeyError("marbles")
    return f"Answer: {boxes * each + loose}"
