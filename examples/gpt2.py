"""Exports DistilGPT2, and scores a text with it in Python and with `syncless evaluate`. Fails if they disagree."""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
import transformers

MODEL = "distilbert/distilgpt2"
BATCH_SIZE = 4
PADDING = -100


class Logits(torch.nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.model = transformers.AutoModelForCausalLM.from_pretrained(MODEL)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.model(tokens, use_cache=False).logits
        return logits


def windows(text: str, length: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Rows of tokens, and the token after each. The model is causal, so padding at the end changes nothing."""
    tokens = torch.tensor(transformers.AutoTokenizer.from_pretrained(MODEL)(text, verbose=False)["input_ids"])
    if len(tokens) < 2:
        sys.exit(f"the text must have two tokens, got {len(tokens)}")
    padding = (0, -(len(tokens) - 1) % length)
    inputs = torch.nn.functional.pad(tokens[:-1], padding)
    return inputs.view(-1, length), torch.nn.functional.pad(tokens[1:], padding, value=PADDING).view(-1, length)


def score(model: Logits, inputs: torch.Tensor, target: torch.Tensor) -> dict[str, float]:
    loss = hits = 0.0
    for x, y in zip(inputs.split(BATCH_SIZE), target.split(BATCH_SIZE), strict=True):
        logits = model(x)
        loss += torch.nn.functional.cross_entropy(logits.flatten(0, 1).double(), y.flatten(), reduction="sum").item()
        hits += logits.argmax(-1).eq(y).sum().item()
    count = target.ne(PADDING).sum().item()
    return {"perplexity": math.exp(loss / count), "accuracy": hits / count}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of the syncless command")
    parser.add_argument("--text", type=Path, default=Path(__file__).parent.parent / "docs" / "guide.md")
    parser.add_argument("--length", type=int, default=128, help="tokens in each window")
    arguments = parser.parse_args()
    torch.set_grad_enabled(False)
    model = Logits().eval()
    inputs, target = windows(arguments.text.read_text(encoding="utf-8"), arguments.length)
    expected = score(model, inputs, target)

    with tempfile.TemporaryDirectory() as folder:
        example = torch.zeros(BATCH_SIZE, arguments.length, dtype=torch.long)
        exported = torch.export.export(model, (example,), dynamic_shapes=({0: torch.export.Dim.DYNAMIC},))
        package = torch._inductor.aoti_compile_and_package(exported, package_path=f"{folder}/model.pt2")
        torch.save({"inputs": inputs, "target": target}, f"{folder}/data.pt")
        options = f"class_dim=-1 ignore_index={PADDING}"
        command = [arguments.program, "evaluate", "--model", package, "--data", f"{folder}/data.pt"]
        command += f"--batch-size {BATCH_SIZE} --format json --metric Perplexity {options} name=perplexity".split()
        command += f"--metric MulticlassAccuracy {options} name=accuracy".split()
        got = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    for name, value in expected.items():
        print(f"{name}: {got[name]:.6f} in C++, {value:.6f} in Python")
    print(f"{target.ne(PADDING).sum()} tokens; a batch takes {got['timing.p50_ms']:.0f} ms")
    sys.exit(not all(math.isclose(got[name], value, rel_tol=1e-5) for name, value in expected.items()))


if __name__ == "__main__":
    main()
