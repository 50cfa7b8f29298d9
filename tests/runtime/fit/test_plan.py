from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.host.settings import EngineSettings
from app.runtime.fit.budget import DRIVER, RAM_RESERVE
from app.runtime.fit.known_shapes import known_shape
from app.runtime.fit.plan import make_plan
from app.runtime.fit.step_down import step_down
from tests.support.machines import GIB, MIB, card, laptop

MOE = known_shape("qwen3.6-35b-a3b", 13_200_000_000, 900_000_000)
NINE = known_shape("qwen3.5-9b", 6_000_000_000, 900_000_000)
FOUR = known_shape("qwen3.5-4b", 2_900_000_000, 700_000_000)
SMOL = known_shape("smollm2-1.7b", 990_000_000, 0)
UNKNOWN = known_shape("other", 4_000_000_000, 0)

shapes = st.sampled_from([MOE, NINE, FOUR, SMOL, UNKNOWN])
rams = st.sampled_from([4, 8, 16, 64])
cards = st.lists(st.sampled_from([0.5, 2, 4, 6, 12, 24]), max_size=2)
shares = st.floats(0, 1)
any_settings = st.builds(
    EngineSettings,
    context_size=st.none() | st.integers(1024, 10**7),
    vram_limit=st.none() | st.floats(0, 30),
    kv_type=st.sampled_from([None, "f16", "q8_0", "q4_0"]),
    kv_on_gpu=st.none() | st.booleans(),
)


def plan_for(shape, *devices, ram=16, **settings):
    return make_plan(shape, laptop(ram), devices, EngineSettings(**settings))


def flag(plan, name):
    arguments = plan.arguments()
    return arguments[arguments.index(name) + 1]


def margins(plan):
    return [int(size) * MIB for size in flag(plan, "--fit-target").split(",")]


def test_c25_the_reference_machine_runs_the_35b_with_an_explicit_context_and_its_projector_counted():
    plan = plan_for(MOE, card(6))
    assert MOE.training_context == 262144
    assert (flag(plan, "-c"), flag(plan, "-ctk"), flag(plan, "-ctv")) == ("32768", "q8_0", "q8_0")
    assert plan.kv_on_gpu and plan.needs_flash_attention
    assert plan.estimate.dense_offloaded == 1 and 0 < plan.estimate.experts_offloaded < 0.5
    assert plan.vram <= 6 * GIB and plan.ram <= laptop(16).ram_total - RAM_RESERVE
    assert flag(plan, "--cache-ram") == "0"
    assert "experts in RAM; 32,768 tokens" in plan.describe()
    blind = plan_for(replace(MOE, projector=None), card(6))
    assert blind.estimate.device.weights - plan.estimate.device.weights > 900_000_000
    assert flag(plan, "--image-max-tokens") == "2116"


def test_c25_a_screenshot_on_the_cpu_gets_flash_attention_rather_than_gigabytes_of_scores():
    assert FOUR.projector.size(flash_attention=False) > 5 * 10**9
    assert plan_for(FOUR).needs_flash_attention
    assert not plan_for(replace(FOUR, projector=None)).needs_flash_attention


def test_the_cache_is_compressed_only_to_keep_the_model_on_the_gpu():
    assert plan_for(FOUR, card(12)).kv_type == "f16"
    tight = plan_for(FOUR, card(6))
    assert (tight.kv_type, tight.context_size, tight.estimate.all_offloaded) == ("q8_0", 32768, True)
    assert plan_for(SMOL, card(3)).kv_type == "q4_0"


def test_the_projector_leaves_the_gpu_before_any_layer_does():
    assert "--no-mmproj-offload" not in plan_for(NINE, card(12)).arguments()
    plan = plan_for(NINE, card(8))
    assert "--no-mmproj-offload" in plan.arguments() and plan.as_usual().estimate.all_offloaded
    busy = plan_for(NINE, card(12, free=7.5))
    assert "--no-mmproj-offload" in busy.arguments() and busy.estimate.all_offloaded


def test_a_cache_larger_than_the_model_stays_in_ram():
    long = replace(SMOL, training_context=131072)
    assert "-nkvo" in plan_for(long, card(4), ram=64, context_size=65536).arguments()
    assert "-nkvo" not in plan_for(long, card(4), ram=64, context_size=65536, kv_on_gpu=True).arguments()


def test_on_a_cpu_the_context_shrinks_to_leave_the_reserve():
    roomy, short = plan_for(UNKNOWN, ram=32), plan_for(UNKNOWN, ram=12)
    assert (roomy.context_size, short.context_size, short.kv_type) == (32768, 16384, "f16")
    assert short.ram <= laptop(12).ram_total - RAM_RESERVE
    assert (flag(roomy, "--cache-ram"), flag(short, "--cache-ram")) == ("512", "0")
    assert flag(short, "--device") == "none"


def test_settings_win_where_the_engine_allows():
    plan = plan_for(FOUR, card(24), context_size=100_000, kv_type="q4_0", kv_on_gpu=False)
    assert (plan.context_size, plan.kv_type, plan.kv_on_gpu) == (100_000, "q4_0", False)
    assert plan_for(SMOL, context_size=100_000).context_size == 8192
    odd_heads = replace(SMOL, cache=replace(SMOL.cache, quantisable=False))
    assert plan_for(odd_heads, card(2), kv_type="q8_0").kv_type == "f16"
    assert not plan_for(FOUR, card(24), vram_limit=0).uses_gpu
    assert plan_for(FOUR, card(24), vram_limit=1e9) == plan_for(FOUR, card(24))


def test_a_laptop_uses_its_card_once_and_makes_room_for_the_projector_itself():
    integrated = card(8, name="Vulkan0", shares_ram=True)
    second, first = (plan_for(MOE, *order) for order in ([integrated, card(6, name="Vulkan1")], [card(6)]))
    assert flag(second, "--device") == "Vulkan1"
    assert margins(second)[0] - margins(first)[0] == pytest.approx(MOE.projector.size(), abs=MIB)
    twice = plan_for(MOE, card(6), card(6, name="Vulkan0"), card(0, name="BLAS"))
    assert twice == first


def test_unified_memory_is_counted_as_ram():
    shared, apart = plan_for(NINE, card(11, name="MTL0", shares_ram=True)), plan_for(NINE, card(11))
    assert shared.estimate.all_offloaded
    assert shared.ram > 6 * 10**9 > apart.ram


def test_workers_come_before_the_local_gpu_and_outside_its_limit():
    workers = [card(16, name=f"RPC{n}", description=f"127.0.0.1:5005{n}") for n in range(2)]
    plan = plan_for(MOE, card(6), *workers, vram_limit=4)
    arguments = plan.arguments()
    assert (flag(plan, "--device"), flag(plan, "--mmproj-device")) == ("RPC0,RPC1,CUDA0", "CUDA0")
    assert flag(plan, "--rpc") == "127.0.0.1:50050,127.0.0.1:50051"
    assert arguments.index("--rpc") < arguments.index("--device")
    assert plan.estimate.all_offloaded and plan.vram <= 4 * GIB


@given(shapes, rams, cards, any_settings, shares)
def test_what_keys_the_snapshots_does_not_depend_on_what_is_free(shape, ram, sizes, settings, share):
    def plan_when_free(share):
        machine = replace(laptop(ram), ram_available=int(ram * GIB * share))
        devices = [card(size, size * share, f"CUDA{n}") for n, size in enumerate(sizes)]
        return make_plan(shape, machine, devices, settings)

    idle, busy = plan_when_free(1), plan_when_free(share)
    for choice in ("context_size", "kv_type", "kv_on_gpu", "uses_gpu", "needs_flash_attention"):
        assert getattr(idle, choice) == getattr(busy, choice)
    assert [each.usual for each in idle.allowances] == [each.usual for each in busy.allowances]
    assert busy.describe()


@given(shapes, rams, cards, any_settings, shares)
def test_every_plan_and_every_step_down_keeps_the_limits_and_leaves_fit_on(
    shape, ram, sizes, settings, share
):
    devices = [card(size, size * share, f"CUDA{n}") for n, size in enumerate(sizes)]
    plan, steps = make_plan(shape, laptop(ram), devices, settings), 0
    while True:
        assert 0 < int(flag(plan, "-c")) <= shape.training_context
        assert not {"-ngl", "-ot", "--n-cpu-moe"} & set(plan.arguments())
        if plan.uses_gpu:
            free = [each.device.free for each in plan.allowances]
            taken = [max(0, size - margin - MIB) for size, margin in zip(free, margins(plan), strict=True)]
            assert all(
                size == 0 or margin >= 511 * MIB for size, margin in zip(taken, margins(plan), strict=True)
            )
            if settings.vram_limit is not None:
                assert sum(taken) + DRIVER * len(taken) <= settings.vram_limit * GIB
        if (step := step_down(plan)) is None:
            break
        assert step[0].kv_type == plan.kv_type and step[0].context_size <= plan.context_size
        plan, steps = step[0], steps + 1
    assert steps <= 4 and not plan.uses_gpu and plan.context_size <= 4096


def test_an_encoder_that_cuts_tiles_is_held_to_one_only_on_the_cpu():
    tiling = replace(FOUR, projector=replace(MOE.projector, token_limit=None, token_limit_on_cpu=128))
    assert flag(plan_for(tiling), "--image-max-tokens") == "128"
    assert "--image-max-tokens" not in plan_for(tiling, card(24)).arguments()
