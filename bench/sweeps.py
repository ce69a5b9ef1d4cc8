"""Times cases beside their fastest peer, and checks how their cost grows."""

import sys
from collections.abc import Callable, Iterator

import torch
from cases import Case, collection_of, describe
from inputs import Shape, Tensors
from measure import Place, Row, Run, agree, best_times, peak_growth, repeating
from peers import TAKES_REAL, Peer, in_our_form, peers_of

SMALL_UPDATES = 20


def batches_of(case: Case, shape: Shape, device: str) -> list[Tensors]:
    torch.manual_seed(0)
    inputs = tuple(x.to(device) for x in case.make_inputs(shape))
    if case.name in TAKES_REAL:
        return [(inputs[0], torch.tensor(False)), (inputs[0] * 2 + 1, torch.tensor(True))]
    if case.weight:  # equal weights leave the result as it is without them
        weight = torch.rand(inputs[-1].shape) < 0.8 if case.weight == "mask" else torch.full(inputs[-1].shape, 0.5)
        inputs = (*inputs, weight.to(device))
    return [inputs]


def epochs_of(peer: Peer, times: int) -> Run:
    def epoch() -> None:
        peer.metric.reset()
        for update in peer.updates:
            for _ in range(times):
                update()

    return repeating(epoch)


def compared(case: Case, shape: Shape, times: int, device: str) -> Row:
    batches = batches_of(case, shape, device)
    ours = collection_of([(case.name, case.options)])
    runs = [ours.epochs(batches, times), ours.computing()]
    ours.epochs(batches, 1)(1)
    peers = []
    for peer in peers_of(case, batches):
        try:
            epochs_of(peer, 1)(1)
            peers.append((peer.library, agree(ours.results(), in_our_form(case, peer.metric.compute()))))
            runs += [epochs_of(peer, times), repeating(peer.metric.compute)]
        except (RuntimeError, ValueError) as error:
            print(f"{case.label}: {peer.library} refuses: {str(error)[:100]!r}", file=sys.stderr)
    found = best_times(runs)
    updates = times * len(batches)
    row: Row = {"case": case.label, "shape": describe(shape), "update µs": found[0] / updates, "compute µs": found[1]}
    timed = [
        (update + compute, update, compute, *peer)
        for update, compute, peer in zip(found[2::2], found[3::2], peers, strict=True)
    ]
    if not timed:
        return row | dict.fromkeys(("peer", "its update", "its compute", "times faster", "agrees"))
    both, update, compute, library, agrees = min(timed)
    row |= {"peer": library, "its update": update / updates, "its compute": compute}
    return row | {"times faster": both / (found[0] + found[1]), "agrees": agrees}


def rows(cases: list[Case], place: Place, is_chosen: Callable[[str], object]) -> Iterator[Row]:
    for case in (case for case in cases if is_chosen(case.label)):
        yield compared(case, case.small, SMALL_UPDATES, place.device)
        yield compared(case, case.large, 1, place.device)


def cost_of(case: Case, shape: Shape, device: str) -> tuple[float, float]:
    """The time of an update and a compute, and the memory that they add to the inputs."""
    batches = batches_of(case, shape, device)
    ours = collection_of([(case.name, case.options)])
    update, compute = ours.epochs(batches, 1), ours.computing()
    memory = peak_growth(lambda: (update(1), compute(1)), device)
    return sum(best_times([update, compute], rounds=2)), memory


def growth_rows(cases: list[Case], place: Place, is_chosen: Callable[[str], object]) -> Iterator[Row]:
    for case in (case for case in cases if is_chosen(case.label)):
        time, memory = cost_of(case, case.large, place.device)
        more_time, more_memory = cost_of(case, (10 * case.large[0], *case.large[1:]), place.device)
        yield {"case": case.label, "times the time": more_time / time, "MiB": memory, "MiB at 10x": more_memory}
