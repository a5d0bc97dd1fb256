"""Networks with few live signals, and their stages."""

import random

import pytest
from fieldsmith.algebra.xor import Network, minimise
from fieldsmith.algebra.xor.tiles import NARROWEST_TILE, depth_first, most_live, tiled
from fieldsmith.families.linear_map.kernels.places import MOST_WAITING, ZERO_PLACE, StagedPlacement
from fieldsmith.families.linear_map.kernels.strips import most_live_signals
from fieldsmith.families.linear_map.matrix_file import MAX_SIDE
from fieldsmith.targets import TARGETS


def random_rows(rng, height, width):
    """Returns dense and sparse rows, with zeros, single columns and repeats among them."""
    rows = [rng.getrandbits(width) for _ in range(height)]
    rows += [rng.getrandbits(width) & rng.getrandbits(width) for _ in range(height)]
    rows += [0, rows[0], *(1 << rng.randrange(width) for _ in range(height))]
    rng.shuffle(rows)
    return rows


def test_live_signals_are_counted_from_a_gate_to_its_last_reader():
    assert most_live(Network(4, ((0, 1), (4, 2), (5, 3)), (6,), "a chain")) == 1
    assert most_live(Network(4, ((0, 1), (2, 3), (4, 5)), (6,), "a tree")) == 2


def test_depth_first_order_keeps_the_gates_and_holds_fewer_signals():
    rows = random_rows(random.Random(1), 20, 60)
    network = minimise(rows, 60, "paar")
    ordered = depth_first(network)
    assert (ordered.rows(), len(ordered.gates)) == (rows, len(network.gates))
    assert most_live(ordered) < most_live(network)


@pytest.mark.parametrize(("height", "width"), [(1, 1), (40, 5), (50, 131), (2, 300)])
def test_tiles_keep_to_their_bound(height, width):
    rows = random_rows(random.Random(width), height, width)
    live = len(rows) + 2**NARROWEST_TILE
    network = tiled(rows, width, live)
    assert network.rows() == rows
    assert most_live(network) <= live


def test_the_narrowest_tiles_of_the_tallest_matrix_have_room():
    assert min(map(most_live_signals, TARGETS.values())) >= MAX_SIDE + 2**NARROWEST_TILE


@pytest.mark.parametrize("cached", [2, 3, 8, 50])
@pytest.mark.parametrize("seed", range(10))
def test_stages_compute_the_matrix_within_their_places(seed, cached):
    rng = random.Random(seed)
    width = rng.randint(2, 50)
    rows = random_rows(rng, rng.randint(1, 30), width)
    network = minimise(rows, width, "paar")
    placement = StagedPlacement(network, cached)
    assert placement.count <= 1 + cached + most_live(network) + MOST_WAITING
    places, written = [None] * placement.count, {}
    places[ZERO_PLACE] = 0
    for stage in placement.stages:
        for place, column in stage.loads:
            places[place] = 1 << column
        for place, a, b in stage.gates:
            places[place] = places[a] ^ places[b]
        written.update((row, places[place]) for place, row in stage.stores)
    assert written == dict(enumerate(rows))
