"""The official Python client against `serve`. Arguments: its URL, and the release behind `guide`."""

import os
import sys

import openai

url, release = sys.argv[1:]
# With the strict check, the client refuses a response that departs from its own types.
client = openai.OpenAI(base_url=url, api_key=os.environ["MODELBERTH_API_KEY"], _strict_response_validation=True)
question = [
    {"role": "developer", "content": "You are a tour guide."},
    {"role": "user", "content": [{"type": "text", "text": "What is the capital of France?"}]},
]


def ask(**settings):
    return client.chat.completions.create(**{"model": "guide", "messages": question, "temperature": 0} | settings)


def refused(error, cause, call):
    try:
        call()
    except error as e:
        assert cause in e.message, e.message
    else:
        raise AssertionError(f"No {error.__name__} about {cause}")


assert [model.id for model in client.models.list()] == ["guide", release]
assert client.models.retrieve("guide").owned_by == "modelberth"

whole = ask(user="ada")
text = whole.choices[0].message.content
assert "Paris" in text and whole.model == release, whole

with client.chat.completions.stream(
        model="guide", messages=question, temperature=0, stream_options={"include_usage": True}) as stream:
    streamed = stream.get_final_completion()
assert streamed.choices[0].message.content == text and streamed.model == release, streamed
assert streamed.usage == whole.usage, (streamed.usage, whole.usage)

short = ask(max_completion_tokens=3)
assert (short.choices[0].finish_reason, short.usage.completion_tokens) == ("length", 3), short
assert ask(stop=["Paris"]).choices[0].message.content == text.split("Paris")[0].rstrip()
sampled = [ask(temperature=1.5, seed=seed).choices[0].message.content for seed in (1, 1, 2, 3, 4)]
assert sampled[0] == sampled[1] and len(set(sampled)) > 1, sampled

refused(openai.BadRequestError, "tools", lambda: ask(tools=[{"type": "function", "function": {"name": "f"}}]))
image = {"type": "image_url", "image_url": {"url": "data:,"}}
refused(openai.BadRequestError, "image_url", lambda: ask(messages=[{"role": "user", "content": [image]}]))
refused(openai.NotFoundError, "nobody", lambda: ask(model="nobody"))
refused(openai.AuthenticationError, "API key", lambda: client.with_options(api_key="wrong").models.list())
refused(openai.InternalServerError, "did not answer within", lambda: ask(extra_body={"deadline": 0.002}))
print(f"openai-python {openai.__version__}: {text}")
