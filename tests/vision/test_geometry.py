import random

from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from app.vision.framing import Cut, Framing
from app.vision.geometry import Point, Rect, View, areas_shown
from app.vision.shot import Monitor, Shot

SCALES = st.sampled_from((1, 1.25, 1.5, 1.75, 2, 3))
WHITE, RED, BLACK = (255, 255, 255), (255, 0, 0), (0, 0, 0)


def rects(reach, least, most):
    places, sizes = st.integers(-reach, reach), st.integers(least, most)
    return st.builds(Rect, places, places, sizes, sizes)


@st.composite
def side_by_side(draw, least, most):
    left, places = draw(st.integers(-2 * most, most)), []
    for each in draw(st.lists(rects(most // 2, least, most), min_size=1, max_size=3)):
        places.append(each._replace(left=left))
        left += each.width
    return places


def monitor(area, image):
    return Monitor(View(area, *image.size), image.tobytes("raw", "BGRX"))


def colours(image):
    return {colour for _, colour in image.getcolors(image.width * image.height)}


@given(rects(4000, 200, 4000), SCALES, rects(9000, 1, 500))
def test_a_rectangle_comes_back_from_a_scaled_window_covered_and_hardly_larger(area, scale, rect):
    view = View(area, round(area.width / scale), round(area.height / scale))
    shown = view.from_desktop(rect)
    back = Rect.between(view.to_desktop(shown.left, shown.top), view.to_desktop(shown.right, shown.bottom))
    assert back.overlap(rect) == rect
    assert all(abs(one - other) <= scale + 1 for one, other in zip(back.box, rect.box, strict=True))
    assert view.from_desktop(area) == (0, 0, view.width, view.height)


@given(side_by_side(640, 4000), st.data())
def test_each_screen_finds_its_monitor_whatever_the_scales_and_the_order(monitors, data):
    wanted = data.draw(st.permutations(monitors))
    scaled = [(each, data.draw(SCALES)) for each in wanted]
    screens = [
        Rect(each.left, each.top, round(each.width / by), round(each.height / by)) for each, by in scaled
    ]
    assert areas_shown(screens, monitors) == wanted


def test_one_picture_of_all_screens_is_divided_as_they_lie():
    screens = [Rect(0, 0, 1280, 720), Rect(-1000, 120, 1000, 600)]
    assert areas_shown(screens, [Rect(0, 0, 3420, 1080)]) == [(1500, 0, 1920, 1080), (0, 180, 1500, 900)]


@given(side_by_side(4, 30), rects(40, 1, 60))
def test_a_region_holds_the_very_pixels_that_were_there(areas, region):
    noise = random.Random(0)
    desktop, monitors = Image.new("RGB", (400, 400)), []
    for area in areas:
        image = Image.frombytes("RGB", area[2:], noise.randbytes(area.width * area.height * 3))
        desktop.paste(image, (area.left + 200, area.top + 200))
        monitors.append(monitor(area, image))
    expected = desktop.crop([edge + 200 for edge in region.box])
    assert Shot(tuple(monitors)).image(region).tobytes() == expected.tobytes()


@given(side_by_side(8, 30), st.lists(SCALES, min_size=3, max_size=3), rects(40, 1, 40))
def test_nothing_of_a_black_out_is_left_at_any_scale(areas, scales, secret):
    monitors = []
    for area, scale in zip(areas, scales, strict=False):
        image = Image.new("RGB", (round(area.width * scale), round(area.height * scale)), WHITE)
        across, down = image.width / area.width, image.height / area.height
        xs = [x for x in range(image.width) if secret.left <= area.left + (x + 0.5) / across < secret.right]
        ys = [y for y in range(image.height) if secret.top <= area.top + (y + 0.5) / down < secret.bottom]
        if xs and ys:
            image.paste(RED, (xs[0], ys[0], xs[-1] + 1, ys[-1] + 1))
        monitors.append(monitor(area, image))
    assert all(red == green for red, green, _ in colours(Shot(tuple(monitors)).image(hidden=[secret])))


def test_a_sharp_monitor_keeps_its_pixels_beside_a_coarse_one():
    coarse, sharp = Rect(-10, 0, 10, 10), Rect(0, 0, 10, 10)
    shot = Shot(
        (monitor(coarse, Image.new("RGB", (10, 10), RED)), monitor(sharp, Image.new("RGB", (20, 20), WHITE)))
    )
    assert (shot.image().size, shot.image(coarse).size, shot.image(sharp).size) == (
        (40, 20),
        (10, 10),
        (20, 20),
    )
    assert colours(shot.image(sharp, [Rect(0, 0, 5, 5)])) == {WHITE, BLACK}


LEFT, RIGHT = Rect(-800, 0, 800, 600), Rect(0, 0, 1000, 700)


def test_a_click_takes_the_top_window_or_else_the_screen():
    top, covered, under = Rect(100, 100, 300, 300), Rect(120, 120, 50, 50), Rect(-900, 200, 1100, 100)
    framing = Framing([LEFT, RIGHT], [top, covered, under], RIGHT)
    assert framing.windows == [top, Rect(-800, 200, 1000, 100)]
    assert [framing.thing_at(Point(x, 250)) for x in (150, -5, 900)] == [*framing.windows, RIGHT]


def test_the_screens_take_turns_and_then_all_come_together():
    framing, seen = Framing([LEFT, RIGHT], [], RIGHT), []
    framing.take(Rect(-500, 10, 50, 50))
    for _ in range(4):
        framing.take_next_screen()
        seen.append(framing.cut.region)
    assert seen == [LEFT, RIGHT, Rect(-800, 0, 1800, 700), LEFT]


STEPS = st.one_of(
    st.tuples(st.sampled_from((Framing.take, Framing.hide)), rects(1500, 0, 900)),
    st.tuples(
        st.sampled_from(
            (
                Framing.take_next_screen,
                Framing.take_next_window,
                Framing.take_middle,
                Framing.hide_middle,
                Framing.undo,
            )
        )
    ),
    st.tuples(
        st.just(lambda framing, dx, dy, resize, secret: framing.nudge(dx, dy, resize=resize, secret=secret)),
        *(st.integers(-2000, 2000), st.integers(-2000, 2000), st.booleans(), st.booleans()),
    ),
)


@given(st.lists(STEPS, max_size=20))
def test_any_edits_stay_on_the_desktop_and_can_all_be_undone(steps):
    framing = Framing([LEFT, RIGHT], [Rect(900, 600, 300, 300)], RIGHT)
    for step, *arguments in steps:
        step(framing, *arguments)
        assert all(
            each.overlap(framing.desktop) == each for each in (framing.cut.region, *framing.cut.hidden)
        )
    while framing.can_undo:
        framing.undo()
    assert framing.cut == Cut(RIGHT)
