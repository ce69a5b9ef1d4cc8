"""Times the text metrics on strings beside their fastest peers. The words are those of Python's own manual."""

import contextlib
import functools
import os
import random
import signal
import string
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pydoc_data.topics import topics
from typing import Any

import syncless_bench
import torch
from cases import Options, collection_of
from measure import Place, Row, agree, beside_fastest, best_times, repeating
from torch.nn.utils.rnn import pad_sequence

Lines = list[str]
Peers = dict[str, Callable[[Lines, Lines], Any]]
NAMES = {"WordErrorRate", "CharErrorRate", "MatchErrorRate", "WordInfoLost", "WordInfoPreserved", "EditDistance"}
NAMES |= {"BLEUScore", "SacreBLEUScore", "CHRFScore", "TranslationEditRate", "ExtendedEditDistance", "ROUGEScore"}
NAMES |= {"SQuAD"}
CYRILLIC = str.maketrans(string.ascii_lowercase, "абвгдежзиклмнопрстуфхцчшыя")


@dataclass
class Corpus:
    label: str
    samples: int
    words: range
    is_cyrillic: bool = False
    line_end: str = " "

    def texts(self) -> tuple[Lines, Lines]:
        """A prediction has a fifth of its words dropped, added, changed or swapped."""
        draw = random.Random(0)
        manual = [word for word in " ".join(topics.values()).split() if word.isascii() and word.strip("*=-+|")]
        preds, target = [], []
        for _ in range(self.samples):
            start = draw.randrange(len(manual) - self.words[-1])
            real = manual[start : start + draw.choice(self.words)]
            found: Lines = []
            for word in real:
                other = draw.choice(manual)
                choices: tuple[Lines, ...] = [word], [], [word, other], [other], [word, *found[-1:]]
                (kind,) = draw.choices(range(5), (16, 1, 1, 1, 1))
                found[len(found) - (kind == 4) :] = choices[kind]
            preds.append(self.joined(found))
            target.append(self.joined(real))
        return preds, target

    def joined(self, words: Lines) -> str:
        text = self.line_end.join(" ".join(words[i : i + 25]) for i in range(0, len(words), 25))
        return text.translate(CYRILLIC) if self.is_cyrillic else text


SENTENCES = Corpus("3,004 sentences", 3004, range(5, 40))
DOCUMENTS = Corpus("10,000 words", 1, range(10_000, 10_001))
LATIN = [SENTENCES, DOCUMENTS]
ALL = [*LATIN, Corpus("3,004 sentences, Cyrillic", 3004, range(5, 40), is_cyrillic=True)]
# The peers of TER and EED are slow.
FEW = [Corpus("100 sentences", 100, range(5, 40)), Corpus("200 words", 1, range(200, 201)), DOCUMENTS]
SMALL_BATCHES = [Corpus("1 sentence", 1, range(22, 23)), Corpus("32 sentences", 32, range(5, 40))]
PEER_SECONDS = 60  # of CPU time, after which a peer is stopped


def cases() -> Iterator[tuple[str, Options, list[Corpus], Peers]]:
    """A peer returns our first result, or None if it has another definition."""
    import bleuscore
    import fast_rouge
    import fastchrf
    import jiwer
    import sacrebleu
    import werx
    from rapidfuzz import process
    from rapidfuzz.distance import Levenshtein
    from rouge_score_rs.rouge_scorer import RougeScorer
    from torchmetrics.functional import text

    def distance(preds: list[Any], target: list[Any], **options: Any) -> Any:
        return process.cpdist(preds, target, scorer=Levenshtein.distance, **options).mean()

    def rate(preds: list[Any], target: list[Any], **options: Any) -> Any:
        return distance(preds, target, **options) * len(target) / sum(map(len, target))

    def words(lines: Lines) -> list[Lines]:
        return [line.split() for line in lines]

    def match_error_rate(preds: Lines, target: Lines) -> float:
        kinds = [
            edit[0]
            for a, b in zip(words(target), words(preds), strict=True)
            for edit in Levenshtein.editops(a, b).as_list()
        ]
        return len(kinds) / (sum(line.count(" ") + 1 for line in target) + kinds.count("insert"))

    def by_sacrebleu(scorer: Any) -> Peers:
        return {"sacrebleu": lambda a, b: scorer.corpus_score(a, [b]).score / 100}

    def chrf_of_each(preds: Lines, target: Lines) -> None:
        fastchrf.pairwise_chrf([[line] for line in preds], [[line] for line in target])

    def by_rouge_score_rs(keys: Lines, stems: bool) -> Peers:
        scorer = RougeScorer(keys, use_stemmer=stems)
        return {"rouge-score-rs": lambda a, b: sum(x["rouge1"].fmeasure for x in scorer.score_batch(b, a)) / len(a)}

    def squad(preds: Lines, target: Lines) -> Any:
        found = [{"id": i, "prediction_text": line} for i, line in enumerate(preds)]
        return text.squad(found, [{"id": i, "answers": {"text": [line]}} for i, line in enumerate(target)])[
            "exact_match"
        ]

    yield (
        "WordErrorRate",
        {},
        ALL + SMALL_BATCHES,
        {"werx": lambda a, b: werx.wer(b, a), "rapidfuzz": lambda a, b: rate(words(a), words(b))},
    )
    yield (
        "CharErrorRate",
        {},
        ALL,
        {"rapidfuzz": rate, "rapidfuzz, with a hint": lambda a, b: rate(a, b, score_hint=64)},
    )
    yield "MatchErrorRate", {}, LATIN, {"jiwer": lambda a, b: jiwer.mer(b, a), "rapidfuzz": match_error_rate}
    yield "WordInfoLost", {}, LATIN, {"jiwer": lambda a, b: jiwer.wil(b, a)}
    yield "WordInfoPreserved", {}, LATIN, {"jiwer": lambda a, b: jiwer.wip(b, a)}
    yield (
        "EditDistance",
        {},
        LATIN,
        {"rapidfuzz": distance, "rapidfuzz, with a hint": lambda a, b: distance(a, b, score_hint=64)},
    )
    yield "BLEUScore", {}, LATIN, by_sacrebleu(sacrebleu.BLEU(tokenize="none", smooth_method="none"))
    bleu: Peers = {"bleuscore": lambda a, b: bleuscore.compute([[line] for line in b], a, 4, False)["bleu"]}
    yield "SacreBLEUScore", {}, ALL, bleu | by_sacrebleu(sacrebleu.BLEU())
    yield "CHRFScore", {"n_word_order": 0}, ALL, {"fastchrf": chrf_of_each} | by_sacrebleu(sacrebleu.CHRF())
    yield "TranslationEditRate", {}, FEW, by_sacrebleu(sacrebleu.TER())
    yield "ExtendedEditDistance", {}, FEW, {"TorchMetrics": text.extended_edit_distance}
    keys = ["rouge1", "rouge2", "rougeL"]
    rouge: Peers = {"rouge-rust": lambda a, b: sum(fast_rouge.score_batch_flat(b, a).rouge1_fmeasure) / len(a)}
    yield "ROUGEScore", {"rouge_keys": keys}, LATIN, rouge | by_rouge_score_rs(keys, False)
    in_lines = [Corpus(f"{x.label}, in lines", x.samples, x.words, line_end="\n") for x in LATIN]
    yield "ROUGEScore", {"use_stemmer": True}, in_lines, by_rouge_score_rs([*keys, "rougeLsum"], True)
    yield "SQuAD", {}, LATIN, {"TorchMetrics": squad}


def within_limit(action: Callable[[], Any]) -> Any:
    """Raises TimeoutError once the action has had its CPU time."""

    def stop(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, PEER_SECONDS)
    try:
        return action()
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def compared(name: str, options: Options, corpus: Corpus, peers: Peers) -> Row:
    preds, target = corpus.texts()
    ours = collection_of([(name, options)])
    run = syncless_bench.scoring_strings(ours, preds, target)
    run(1)
    labels: Row = {"case": ", ".join([name, *options]), "text": corpus.label}
    calls = {library: functools.partial(peer, preds, target) for library, peer in peers.items()}
    results = {}
    for library, call in calls.items():
        with contextlib.suppress(TimeoutError):
            results[library] = within_limit(call)
    if not results:
        (own,) = best_times([run], rounds=7, budget=1)
        limit = PEER_SECONDS * 1e6
        bounds = {"its µs": f"over {limit:,.0f}", "times faster": f"over {int(limit / own):,}", "agrees": None}
        return labels | {"µs": own, "fastest peer": ", ".join(peers), **bounds}
    agrees = all(agree(ours.results()[0], result, 1e-6) for result in results.values() if result is not None)
    return beside_fastest(labels, run, {library: repeating(calls[library]) for library in results}) | {"agrees": agrees}


def compared_on_ids(corpus: Corpus) -> Row:
    """RapidFuzz gets lists without padding, which are made beforehand."""
    from rapidfuzz.distance import Levenshtein

    numbers: dict[str, int] = {}
    preds, target = (
        [[numbers.setdefault(word, len(numbers)) for word in line.split()] for line in lines]
        for lines in corpus.texts()
    )
    ours = collection_of([("WordErrorRate", {})])
    padded = tuple(pad_sequence([torch.tensor(row) for row in rows], True, -1) for rows in (preds, target))
    update, compute = ours.epochs([padded], 1), ours.computing()

    def peer() -> float:
        return float(sum(map(Levenshtein.distance, preds, target))) / sum(map(len, target))

    labels: Row = {"case": "WordErrorRate, token ids", "text": corpus.label}
    row = beside_fastest(labels, repeating(lambda: (update(1), compute(1))), {"rapidfuzz": repeating(peer)})
    return row | {"agrees": agree(ours.results(), peer(), 1e-12)}


def rows(place: Place, is_chosen: Callable[[str], object]) -> Iterator[Row]:
    os.environ["RAYON_NUM_THREADS"] = str(place.threads)  # The peers in Rust read it once, at their first use.
    assert {case[0] for case in cases()} == NAMES
    if is_chosen("token ids"):
        yield from map(compared_on_ids, LATIN)
    for name, options, corpora, peers in cases():
        if is_chosen(name):
            yield from (compared(name, options, corpus, peers) for corpus in corpora)
