"""Random inputs of each kind, from a shape."""

import syncless_bench
import torch

Shape = tuple[int, ...]
Tensors = tuple[torch.Tensor, ...]
CLASSES = 19
THINGS, STUFFS = list(range(1, 81)), list(range(81, 134))


def values(shape: Shape) -> Tensors:
    return (torch.randn(shape),)


def pairs(shape: Shape) -> Tensors:
    return tuple(syncless_bench.make_pairs(shape))


def trials(shape: Shape) -> Tensors:
    return tuple(syncless_bench.make_trials(shape))


def grouped_trials(shape: Shape) -> Tensors:
    return *trials(shape), torch.randint(4, shape)


def logits(shape: Shape) -> Tensors:
    return tuple(syncless_bench.make_logits(shape))


def probabilities(shape: Shape) -> Tensors:
    scores, target = logits(shape)
    return scores.softmax(1), target


def labels(shape: Shape) -> Tensors:
    target = torch.randint(100, shape)
    return torch.where(torch.rand(shape) < 0.8, target, torch.randint_like(target, 100)), target


def tokens(shape: Shape) -> Tensors:
    return tuple(syncless_bench.make_tokens(shape))


def ensembles(shape: Shape) -> Tensors:
    return torch.randn(shape), torch.randn(shape[0])


def regions(shape: Shape) -> Tensors:
    """Patches of 8 x 8 pixels, and predictions that are right for most pixels."""
    patches = torch.randint(CLASSES, (shape[0], shape[-2] // 8 + 1, shape[-1] // 8 + 1))
    target = patches.repeat_interleave(8, 1).repeat_interleave(8, 2)[:, : shape[-2], : shape[-1]].contiguous()
    return torch.where(torch.rand(target.shape) < 0.85, target, torch.randint_like(target, CLASSES)), target


def panoptic_scenes(shape: Shape) -> Tensors:
    """Four wavy bands of stuff behind seven round things, as in COCO. The prediction moves each, and has no void."""
    rows, columns = torch.linspace(0, 1, shape[1])[:, None], torch.linspace(0, 1, shape[2])
    scenes = torch.zeros(2, *shape, 2, dtype=torch.int64)
    for image in range(shape[0]):
        for i in range(11):
            kinds = STUFFS if i < 4 else THINGS[:5]
            name = torch.tensor([kinds[int(torch.randint(len(kinds), ()))], i * (i >= 4)])
            for side, (x, y, size) in enumerate(torch.rand(3) + 0.02 * torch.randn(2, 3)):
                band = rows > (i + y - 1) / 4 + 0.05 * torch.sin(9 * (columns + x)) - int(i == 0)
                scenes[side, image][band if i < 4 else torch.hypot(columns - x, rows - y) < 0.02 + size**2 / 4] = name
    scenes[1, :, :, : shape[2] // 20] = 0
    return scenes[0], scenes[1]


def region_planes(shape: Shape) -> Tensors:
    return tuple(torch.nn.functional.one_hot(x, CLASSES).movedim(-1, 1).bool().contiguous() for x in regions(shape))


def region_logits(shape: Shape) -> Tensors:
    preds, target = regions(shape)
    return torch.rand(shape).scatter_(1, preds[:, None], 2.0), target


def images(shape: Shape) -> Tensors:
    target = torch.rand(shape)
    return (target + 0.1 * torch.randn(shape)).clamp(0, 1), target


def queries(shape: Shape) -> Tensors:
    target = torch.rand(shape).lt(0.1)
    return (torch.randn(shape) + target).sigmoid(), target


def items(shape: Shape) -> Tensors:
    return *queries(shape), torch.arange(shape[0])[:, None].expand(shape).contiguous()


def shuffled_items(shape: Shape) -> Tensors:
    order = torch.randperm(shape[0] * shape[1])
    return tuple(x.flatten()[order] for x in items(shape))


def clicks(shape: Shape) -> Tensors:
    return (rates(shape)[1],)


def rates(shape: Shape) -> Tensors:
    preds, target = trials(shape)
    return preds, target.float()


def clusters(shape: Shape) -> Tensors:
    target = torch.randint(12, shape)
    return torch.where(torch.rand(shape) < 0.7, (target + 5) % 12, torch.randint_like(target, 12)), target


def ratings(shape: Shape) -> Tensors:
    return (torch.nn.functional.one_hot(torch.randint(shape[1], (shape[0], 7)), shape[1]).sum(1),)


def boxes(shape: Shape) -> Tensors:
    def side(count: int) -> torch.Tensor:
        corner = torch.rand(shape[0], count, 2) * 500
        return torch.cat([corner, corner + torch.rand_like(corner) * 200, torch.randint(5, (shape[0], count, 1))], -1)

    return side(shape[1]), side(shape[2])


def detections(shape: Shape) -> Tensors:
    """Each object has a detection near it."""
    found, real = boxes(shape)
    found[:, : shape[2]] = real
    found[..., 2:4] += 20 * torch.rand(*shape[:2], 2)
    return torch.cat([found[..., :4], torch.rand(*shape[:2], 1), found[..., 4:]], -1), real


def organs(shape: Shape) -> Tensors:
    """Four round organs in an image or a volume. The prediction moves and resizes each a little."""
    grid = torch.stack(torch.meshgrid([torch.linspace(0, 1, size) for size in shape[1:]], indexing="ij"), -1)
    maps = torch.zeros(2, *shape, dtype=torch.int64)
    for image in range(shape[0]):
        for label in range(1, 5):
            centre = 0.3 + 0.4 * torch.rand(len(shape) - 1)
            centre[-2:] = torch.tensor([0.3 + 0.4 * (label % 2), 0.3 + 0.4 * (label > 2)])
            for side in maps:
                ball = (grid - centre - 0.015 * torch.randn_like(centre)).norm(dim=-1) < 0.17 + 0.03 * torch.rand(())
                side[image][ball] = label
    return maps[0], maps[1]


def clustered_points(shape: Shape) -> Tensors:
    labels = torch.randint(12, shape[:1])
    return torch.randn(shape) + torch.randn(12, shape[1])[labels], labels


def multispectral(shape: Shape) -> Tensors:
    """A fused image, and the one of a quarter of its resolution."""
    fused = torch.rand(shape[0], 1, *shape[2:]) + 0.5 * torch.rand(shape)
    return fused, torch.nn.functional.avg_pool2d(fused, 4) + 0.1 * torch.rand(*shape[:2], shape[2] // 4, shape[3] // 4)


def pansharpened(shape: Shape) -> Tensors:
    fused, small = multispectral(shape)
    return fused, small, fused.mean(1, keepdim=True).expand(shape).contiguous()


def padded_texts(shape: Shape) -> Tensors:
    """The lengths are spread evenly from a quarter of the longest, and the padding is zeros."""
    lengths = torch.randint(shape[1] // 4, shape[1] + 1, (shape[0], 1, 1))
    return tuple(x * (torch.arange(shape[1])[:, None] < lengths) for x in pairs(shape))
