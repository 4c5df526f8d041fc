"""An AWQ checkpoint in vLLM: OpenAI's chat request in, its response out."""

from functools import partial
from typing import Any

MAX_TOKENS = 16384
MAX_IMAGES = 16


def load(folder: str) -> Any:
    import torch
    from vllm import LLM, SamplingParams

    free, total = torch.cuda.mem_get_info()
    model = LLM(
        folder,
        max_model_len=MAX_TOKENS,
        max_num_seqs=1,
        limit_mm_per_prompt={"image": MAX_IMAGES, "video": 0},
        gpu_memory_utilization=0.8 * free / total,  # the tracker runs beside it
    )
    return partial(chat, model, SamplingParams)


def chat(
    model: Any,
    sampling: Any,
    messages: list[Any],
    max_tokens: int,
    temperature: float,
    logprobs: bool = False,
    top_logprobs: int | None = None,
) -> dict[str, Any]:
    options = sampling(max_tokens=max_tokens, temperature=temperature, logprobs=top_logprobs)
    output = model.chat(messages, options, use_tqdm=False)[0].outputs[0]
    choice = {"message": {"content": output.text}, "finish_reason": output.finish_reason}
    if logprobs and output.logprobs:
        top = [
            {"token": t.decoded_token, "logprob": t.logprob} for t in output.logprobs[0].values()
        ]
        choice["logprobs"] = {"content": [{"top_logprobs": top}]}
    return {"choices": [choice]}


if __name__ == "__main__":
    from serving import serve

    serve(load)
