"""Models that a careless pass would break. Each gives (module, inputs) or also dynamic shapes."""

import torch
import torch.nn.functional as F
from torch import nn
from torch.export import Dim

MODELS = {}
randn = torch.randn


def model(make):
    MODELS[make.__name__] = make
    return make


class Stateful(nn.Module):
    def __init__(self, function, buffers=None, **attributes):
        super().__init__()
        self.function = function
        for name, value in (buffers or {}).items():
            self.register_buffer(name, value)
        for name, value in attributes.items():
            setattr(self, name, value)

    def forward(self, *inputs):
        return self.function(self, *inputs)


@model
def writes_through_views():
    def forward(m, x):
        before, kept = x.sin(), x.clone()
        x.t()[0].mul_(2)
        m.state.t().view(-1).add_(1)
        scratch = m.plain.contiguous().add_(x)
        y = (x * 1).t().relu_().t()
        return before + x.sin() + kept + m.state + scratch + y, x.clone(), x.cos(), x.cos()

    buffers = {"state": randn(4, 3).t(), "plain": randn(4, 3).t()}
    return Stateful(forward, buffers), (randn(3, 4),)


@torch.library.custom_op("passes::strides", mutates_args=())
def strides_of(tensor: torch.Tensor) -> torch.Tensor:
    return torch.tensor(tensor.stride()) + tensor[1, 2]


strides_of.register_fake(lambda tensor: torch.empty(2))


@model
def an_unknown_operator_reads_strides():
    buffers = {
        "turned": randn(4, 3).t(),
        "gaps": randn(3, 8)[:, ::2],
        "wide": randn(4).expand(3, 4),
    }
    return Stateful(lambda m, x: [strides_of(k) + x for k in m.buffers()], buffers), (randn(2),)


@model
def storage_is_read():
    def forward(m, x):
        direct = m.direct.as_strided((2, 2), (1, 3))
        derived = (m.derived * 2).as_strided((2, 2), (1, 3))
        copied = x[1].clone().as_strided((2,), (1,), 1)
        return direct + derived + copied + x[:0].as_strided((2,), (1,)) + m.free

    weights = {"direct": randn(4, 3).t(), "derived": randn(4, 3).t(), "free": randn(2, 2).t()}
    return Stateful(forward, weights), (randn(3, 4),)


@model
def random_operators():
    def forward(m, x):
        torch.rand(3)
        noise = torch.rand_like(x) * x.sin() - torch.rand_like(x) * x.sin()
        return noise + F.dropout(x, 0.5, True) - F.dropout(x, 0.5, True) + F.dropout(x, 0.5, False)

    return Stateful(forward), (randn(3, 4),)


@model
def shared_and_tied_weights():
    def forward(m, x):
        m.even.add_(1)
        m.first.bias.detach().add_(1)
        shared = m.even.sum() + m.whole.sum() + m.left.t() @ m.right
        return m.second(m.first(x)) @ m.first.weight + shared.sum() + x @ m.once.t()

    storage, other = randn(4, 6), randn(4, 6)
    first, second = nn.Linear(4, 4), nn.Linear(4, 4)
    first.weight = second.weight = nn.Parameter(randn(4, 4).t())
    buffers = {
        "even": storage[:, ::2],
        "whole": storage.t(),
        "left": other[:, 1:3],
        "right": other[:, 3:],
    }
    return Stateful(forward, buffers, first=first, second=second, once=nn.Parameter(randn(4, 4))), (
        randn(3, 4),
    )


@model
def weights_of_many_dtypes():
    dtypes = (torch.bool, torch.int8, torch.int64, torch.float16, torch.bfloat16, torch.complex64)
    buffers = {f"k{i}": (randn(4, 3) * 9).to(dtype).t() for i, dtype in enumerate(dtypes)}
    buffers["deep"] = randn(1, 2, 2, 3, 4).to(memory_format=torch.channels_last_3d)
    return Stateful(lambda m, x: [k * x for k in m.buffers()], buffers), (randn(3, 4),)


@model
def empty_parts():
    def forward(m, x, image):
        rows = x.repeat(3, 1)[1:, :0].sin()
        promoted = torch.cat([x[:0].double(), x])
        mixed = torch.cat([image[:0].contiguous(), image, image]).view(-1)
        found = x.nonzero()[:, :0] * 2
        return rows, promoted, mixed, found, torch.cat([m.nothing, x]), x.split([0, 4], 1)

    image = randn(2, 3, 4, 5).to(memory_format=torch.channels_last)
    module = Stateful(forward, nothing=torch.empty(0))
    return module, (randn(3, 4), image), (({0: Dim("rows", min=1, max=9)}, None),)


@model
def work_in_bodies():
    def forward(m, x):
        def one(t):
            return torch.cat([t[:, :0].cos(), t.t().relu().t() * 1], 1) + m.k[0]

        with torch.no_grad():
            m.count.add_(1)
            h = x.sin().clone() + x.sin()
        return torch.cond(x.sum() > 0, one, lambda t: t.sin() + t.sin(), (h,)) * m.count

    module = Stateful(forward, {"k": randn(4, 3).t(), "count": torch.zeros(1)})
    return module, (randn(3, 4).abs(),), (({0: Dim("rows", min=2, max=9)},),)


@model
def weights_that_die_in_bodies():
    def forward(m, x):
        with torch.no_grad():
            h = torch.cat([(x @ m.first)[:0], x.sin()])
        y = torch.cond(x.sum() > 0, lambda t: torch.cat([m.layer(t)[:0], t]), lambda t: t * 2, (h,))
        return torch.while_loop(
            lambda i, t: i < 3,
            lambda i, t: (i + 1, torch.cat([(t @ m.last)[:0], t * m.kept])),
            (torch.tensor(0), y),
        )

    buffers = {"first": randn(4, 4), "last": randn(4, 4), "kept": randn(4)}
    return Stateful(forward, buffers, layer=nn.Linear(4, 4)), (randn(3, 4),)


@model
def permutes_with_broadcasting():
    def forward(m, x):
        y = (x.permute(0, 2, 3, 1).contiguous() * m.scale + m.plane).to(torch.float64).relu_()
        z = torch.where(y > 0.5, y, 2.0).permute(0, 3, 1, 2).contiguous()
        return z.view(z.shape[0], -1), (x.mT + x.sigmoid().mT).softmax(-1)

    module = Stateful(forward, scale=nn.Parameter(randn(3)), plane=randn(5, 3))
    return module, (randn(2, 3, 4, 5),), (({0: Dim("batch"), 2: Dim("height")},),)


@model
def statistics_that_equal_parameters():
    """A new batch norm's mean equals its bias, and PyTorch takes no mean that requires grad."""

    def forward(m, x):
        return F.batch_norm(m.norm(x).clone(), m.frozen, m.learned.detach(), m.learned)

    frozen, learned = nn.Parameter(torch.zeros(3), False), nn.Parameter(torch.ones(3))
    module = Stateful(forward, norm=nn.BatchNorm1d(3).eval(), frozen=frozen, learned=learned)
    return module, (randn(2, 3),)
