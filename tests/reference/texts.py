"""Text metrics by jiwer, sacrebleu, rouge-score and RapidFuzz, and by TorchMetrics for EED and SQuAD."""

import itertools
import logging
import random

import jiwer
import numpy as np
import sacrebleu
import torch
from cases import Case
from rapidfuzz.distance import Levenshtein
from rouge_score import rouge_scorer
from torchmetrics.functional import text as peers

logging.disable(logging.WARNING)
RATES = {"WordErrorRate": "wer", "MatchErrorRate": "mer", "WordInfoLost": "wil", "WordInfoPreserved": "wip"}
ONE_REFERENCE = *RATES, "CharErrorRate", "EditDistance"
ROUGE_KEYS = ["rouge1", "rouge2", "rougeL", "rougeLsum"]

# The first article of the Universal Declaration of Human Rights, and then text on which the tokenizers differ.
SENTENCES = [
    "All human beings are born free and equal in dignity and rights.\nThey are endowed with reason and conscience.",
    "Alle Menschen sind frei und gleich an Würde und Rechten geboren.\r\n",
    "Tous les êtres humains naissent libres et e\u0301gaux en dignite\u0301 et en droits\u00a0!",
    "人人生而自由，在尊严和权利上一律平等。",
    "すべての人間は、生まれながらにして自由であり、かつ、尊厳と権利とについて平等である。",
    "يولد جميع الناس أحرارًا متساوين في الكرامة والحقوق.",
    "Все люди рождаются свободными и равными в своем достоинстве и правах.",
    "सभी मनुष्यों को गौरव और अधिकारों के मामले में जन्मजात स्वतन्त्रता और समानता प्राप्त है।",
    "ΟΔΟΣ Σ ΟΔΟΣ. Α.Σ.Α οδος İstanbul i\u0307stanbul STRASSE Straße 5 \u212a",
    "Dr. Smith's 3.5% (or 1,000-2,000) isn't the U. S. rate, e. g. it's. 1 . 5 ... &amp;lt; &quot;A&quot; <skipped>",
    "a\tb\u2003 the\x1cc  an\u3000d well-\nknown \n-x — €5 ｶﾞ 👩\u200d👩\u200d👧 😀 \0 ",
    "internationalisation internationalisations relational dying skies hopping hoped agreed happy generously\n"
    "ponies tied caresses adoption electricity formalize controlling archaeology radically hopefully sized",
    "",
    " \r\n",
]


def results(name, options, preds, target):
    """`target` has a list of references for each prediction."""
    first = [references[0] for references in target]
    if name in RATES:
        return [getattr(jiwer.process_words(first, preds), RATES[name])]
    if name == "CharErrorRate":
        return [jiwer.cer(first, preds)]
    if name == "EditDistance":
        weights = 1, 1, options.get("substitution_cost", 1)
        each = [Levenshtein.distance(a, b, weights=weights) for a, b in zip(preds, first, strict=True)]
        return [{"mean": np.mean, "sum": np.sum, "none": np.array}[options.get("reduction", "mean")](each)]
    if name == "ExtendedEditDistance":
        own = {key: value for key, value in options.items() if key in ("language", "alpha", "rho", "deletion")}
        mean, each = peers.extended_edit_distance(preds, target, return_sentence_level_score=True, **own)
        return [each if options.get("return_sentence_level_score") else mean]
    if name == "SQuAD":
        found = [{"id": str(i), "prediction_text": text} for i, text in enumerate(preds)]
        return list(peers.squad(found, [{"id": str(i), "answers": {"text": x}} for i, x in enumerate(target)]).values())
    if name == "ROUGEScore":
        return rouge(options, preds, target)
    scorer = sacrebleu_scorer(name, options)
    if options.get("return_sentence_level_score"):
        return [[scorer.sentence_score(*sample).score / 100 for sample in zip(preds, target, strict=True)]]
    return [scorer.corpus_score(preds, list(itertools.zip_longest(*target))).score / 100]


def sacrebleu_scorer(name, options):
    get = options.get
    if name == "CHRFScore":
        orders = get("n_char_order", 6), get("n_word_order", 2)
        return sacrebleu.CHRF(*orders, get("beta", 2), get("lowercase", False), get("whitespace", False))
    if name == "TranslationEditRate":
        return sacrebleu.TER(get("normalize"), get("no_punctuation"), get("asian_support"), not get("lowercase", True))
    tokenizer, smoothing = ("none", "none") if name == "BLEUScore" else (get("tokenize", "13a"), "exp")
    smoothing = "add-k" if get("smooth") else smoothing
    return sacrebleu.BLEU(get("lowercase"), True, tokenizer, smoothing, max_ngram_order=get("n_gram", 4))


def rouge(options, preds, target):
    class AtSpaces:
        tokenize = staticmethod(str.split)

    tokenizer = AtSpaces if options.get("pretokenized") else None
    scorer = rouge_scorer.RougeScorer(
        options.get("rouge_keys", ROUGE_KEYS), options.get("use_stemmer"), False, tokenizer
    )

    def numbers(scores):
        return [number for x in scores.values() for number in (x.fmeasure, x.precision, x.recall)]

    def of_sample(text, references):
        if options.get("accumulate") == "avg":
            return np.mean([numbers(scorer.score(reference, text)) for reference in references], 0)
        return numbers(scorer.score_multi(references, text))

    return list(np.mean(list(map(of_sample, preds, target)), 0))


def edited(draw, text, edits):
    """Drops, repeats, changes or moves some words, or some characters if there is no space."""
    space = " " if " " in text else ""
    words = text.split(" ") if space else list(text)
    for _ in range(edits):
        start, kind = draw.randrange(len(words) + 1), draw.randrange(4)
        end = start + (draw.randint(1, 3) if kind == 3 else 1)
        taken, words[start:end] = words[start:end], []
        place = draw.randrange(len(words) + 1) if kind == 3 else start
        words[place:place] = [[], taken * 2, [word[1:] + "s" for word in taken], taken][kind]
    return space.join(words)


def words_of(draw, count, vocabulary):
    return " ".join(draw.choices(vocabulary, k=count))


def jobs():
    """Corpora of strings, and the results of each metric on them."""
    draw = random.Random(0)
    target = [[text, edited(draw, text, 2), text.lower()][: 1 + i % 3] for i, text in enumerate(SENTENCES * 3)]
    preds = [edited(draw, references[0], i % 5) for i, references in enumerate(target)]
    preds[3], preds[12] = "", "not empty"
    tercom = {"normalize": True, "lowercase": False}
    choices = [(name, {}) for name in (*ONE_REFERENCE, "BLEUScore", "CHRFScore", "TranslationEditRate", "SQuAD")]
    choices += [("SacreBLEUScore", {"tokenize": x, "lowercase": x != "13a"}) for x in ("13a", "intl", "zh", "char")]
    choices += [("CHRFScore", {"n_word_order": 0, "whitespace": True, "lowercase": True, "beta": 3})]
    choices += [("TranslationEditRate", tercom | x) for x in ({}, {"asian_support": True})]
    choices += [("TranslationEditRate", {"no_punctuation": True, "asian_support": True})]
    choices += [("ExtendedEditDistance", {"language": x}) for x in ("en", "ja")]
    choices += [("ROUGEScore", x) for x in ({}, {"use_stemmer": True}, {"pretokenized": True})]
    corpora = [(preds, target, choices)]

    # These lengths lie on both sides of each size of a strip, and past that at which a band is used.
    target = [[words_of(draw, count, "bcdefg")] for count in (33, 63, 64, 65, 127, 128, 129, 300, 1300)]
    preds = [edited(draw, text, len(text) // 9) for (text,) in target]
    preds += [words_of(draw, 1100, "bcd"), target[-1][0][400:] + " h" * 150]
    target += [[words_of(draw, 1200, "bcd")], target[-1]]
    choices = [(name, {}) for name in ("WordErrorRate", "MatchErrorRate", "CharErrorRate", "CHRFScore")]
    corpora += [(preds, target, [*choices, ("EditDistance", {"substitution_cost": 2, "reduction": "none"})])]
    # The first three reach TER's limits on trials and on the beam.
    lines = [[" ".join(words_of(draw, count, "bcdefg") + "\n" for count in (70, 9, 140))] for _ in range(2)]
    preds = [
        words_of(draw, 45, "bcd"),
        "b",
        words_of(draw, 70, "bcdefghijklmnop"),
        *(edited(draw, x, 30) for (x,) in lines),
    ]
    target = [[words_of(draw, 40, "bcd")], [words_of(draw, 130, "bcd")], ["x " * 30 + preds[2]], *lines]
    corpora += [(preds[:3], target[:3], [("TranslationEditRate", {"return_sentence_level_score": True})])]
    corpora += [(preds, target, [("ROUGEScore", {})])]

    few = [(name, {}) for name in (*ONE_REFERENCE, "SacreBLEUScore", "CHRFScore", "TranslationEditRate", "ROUGEScore")]
    pairs = ("", ""), ("b c", ""), ("", "b c"), ("b c d e f", "b c x e f g")
    corpora += [([text], [[reference]], few) for text, reference in pairs]
    for preds, target, choices in corpora:
        checks = [
            {
                "metric": name,
                "options": {key: str(value) for key, value in options.items()},
                "takes_one_reference": name in ONE_REFERENCE,
                "expected": np.hstack(results(name, options, preds, target)).astype(float).tolist(),
            }
            for name, options in choices
        ]
        yield {"preds": preds, "target": target, "checks": checks}


def padded(rows, padding):
    width = max(map(len, rows))
    return torch.tensor([[*row, *[padding] * (width - len(row))] for row in rows])


def cases():
    """Token ids are the codes of characters. Where words are single letters, the spaces are left out."""
    draw = random.Random(0)

    def case(name, options, vocabulary, references=1, **flags):
        target = [[words_of(draw, draw.randint(4, 7), vocabulary)] for _ in range(20)]
        for i, texts in enumerate(target):
            texts += filter(None, (edited(draw, texts[0], 2) for _ in range(i % references)))
        preds = [edited(draw, texts[0], i % 4) if i != 5 else "" for i, texts in enumerate(target)]
        has_spaces = not isinstance(vocabulary, str)
        if not has_spaces:
            preds = [" ".join(word[0] for word in text.split()) for text in preds]
            target = [[" ".join(word[0] for word in text.split()) for text in texts] for texts in target]
        expected = results(name, options, preds, target)
        options = options | {"ignore_index": 0} | ({"word_delimiter": 32} if has_spaces else {})

        def ids(text):
            return [ord(x) for x in text if has_spaces or x != " "]

        found = list(map(ids, preds))
        if "blank_index" in options:
            found = [[frame for x in row for frame in (*[x] * draw.randint(1, 2), 1)] for row in found]
        if "end_index" in options:
            found = [[*row, 2, 98, 99] for row in found]
        real = padded([ids(text) for texts in target for text in (texts + [""] * references)[:references]], -1)
        real = real.view(20, references, -1) if references > 1 else real
        return Case(name, options, (padded(found, 0), real), expected, weight_rank=1, **flags)

    letters, words = "bcdef", ["b", "cd", "cde", "dc", "f"]
    each = {"return_sentence_level_score": True}
    yield case("WordErrorRate", {}, letters)
    yield case("MatchErrorRate", {"blank_index": 1, "end_index": 2}, words, checks_kernel=True)
    for name in ("WordInfoLost", "WordInfoPreserved", "CharErrorRate"):
        yield case(name, {}, words)
    yield case("EditDistance", {"substitution_cost": 0, "reduction": "sum"}, words)
    yield case("EditDistance", {"substitution_cost": 3}, words)
    yield case("EditDistance", {"reduction": "none"}, words, is_per_sample=True)
    yield case("BLEUScore", {"smooth": True, "n_gram": 3}, letters, 3)
    yield case("SacreBLEUScore", {}, words, 2)
    yield case("CHRFScore", {}, words, 3)
    yield case("CHRFScore", {"n_word_order": 0} | each, letters, 2, is_per_sample=True)
    yield case("TranslationEditRate", {}, letters, 3)
    yield case("ExtendedEditDistance", {"language": "ja", "alpha": 0.5}, words, 2)
    yield case("ROUGEScore", {}, letters, 3)
    yield case("ROUGEScore", {"accumulate": "avg", "rouge_keys": ["rougeL", "rouge3"]}, words, 2)
    yield case("SQuAD", {}, letters, 3)
