import cv2
import gpxpy
import pytest
from playwright.sync_api import expect

from geoplace.town.render import Lens, Scene
from geoplace.vision.images import to_png
from tests.browser.checks import assert_accessible, heading
from tests.browser.gestures import ask_with, paste_picture, type_into
from tests.programs import wait_for


def test_browse_and_search_by_keyboard(page):
    page.goto("/")
    expect(page.locator("#list-title")).to_contain_text("in view")
    expect(page.locator(".arrow .both").first).to_be_attached()
    assert_accessible(page, "browse")
    page.get_by_label("Routes", exact=True).uncheck()
    expect(page.locator("path.route")).to_have_count(0)
    type_into(page.get_by_role("searchbox"), "corn ex")
    expect(page.locator("#list a")).to_have_count(1)
    page.keyboard.press("Enter")
    expect(heading(page)).to_have_text("Corn Exchange")
    expect(heading(page)).to_be_focused()
    page.reload()
    expect(page.get_by_alt_text("A view of Corn Exchange")).to_be_visible()
    expect(page.locator("path.highlight")).to_be_visible()
    expect(page.locator("path.route")).to_have_count(0)
    assert_accessible(page, "place")


def test_a_cluster_opens_into_its_places(page):
    page.goto("/#map=9/36/-20")
    page.locator(".cluster").click()
    expect(page.locator("path.place").first).to_be_visible()


def test_a_photo_shows_its_place_and_can_be_deleted(page):
    page.goto("/")
    page.get_by_role("button", name="A building seen from the side").click()
    expect(heading(page)).to_have_text("Town Hall")
    expect(page.locator("path.highlight")).to_be_visible()
    assert page.locator(".matches circle").count() > 40
    assert_accessible(page, "photo")
    link = page.url
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("Where was this taken?")).to_be_visible()
    page.goto(link)
    expect(heading(page)).to_have_text("Nothing here")
    assert "404" in page.faults.pop()


def test_a_video_shows_its_route_seeks_and_downloads(page, demo):
    page.goto("/")
    ask_with(page, demo.home.path / "files/samples/sample-1.mp4")
    expect(heading(page)).to_contain_text("Market Street")
    page.reload()
    expect(page.locator("path.highlight").first).to_be_visible()
    expect(page.get_by_role("button", name="Play")).to_be_enabled()
    marker, video = page.locator("path.position"), page.locator("video")
    start = marker.get_attribute("d")
    page.get_by_role("slider").click()
    middle_s = video.evaluate("(video) => video.currentTime")
    assert middle_s == pytest.approx(float(page.get_by_role("slider").get_attribute("max")) / 2, abs=1)
    assert marker.get_attribute("d") != start
    expect(page.locator("path.band")).to_be_visible()
    expect(page.locator(".heading span")).to_be_visible()
    assert_accessible(page, "video")
    near_start = "(path) => ({x: path.getPointAtLength(9).matrixTransform(path.getScreenCTM()).x, y: path.getPointAtLength(9).matrixTransform(path.getScreenCTM()).y})"  # noqa: E501
    page.mouse.click(**page.locator("path.highlight").first.evaluate(near_start))
    assert video.evaluate("(video) => video.currentTime") < 3
    paused_at = marker.get_attribute("d")
    page.get_by_role("button", name="Play").click()
    expect(marker).not_to_have_attribute("d", paused_at)
    with page.expect_download() as download:
        page.get_by_role("link", name="GPX").click()
    assert gpxpy.parse(download.value.path().read_text()).length_2d() > 200


def test_the_opposite_way_on_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto("/")
    page.get_by_role("button", name="the opposite way").click()
    expect(page.get_by_role("button", name="reverse view").first).to_contain_text("North Road")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert_accessible(page, "phone")


def test_not_found_says_what_to_try(page):
    page.goto("/")
    page.get_by_role("button", name="another town").click()
    expect(heading(page)).to_have_text("Not found")
    expect(page.get_by_text("Try ten seconds or more")).to_be_visible()
    expect(page.locator("path.highlight")).to_have_count(0)
    assert_accessible(page, "not-found")


def test_a_pasted_street_photo_is_put_on_its_route(page, demo_studio):
    town = demo_studio.town
    photo = to_png(
        Scene(town, "morning", 9).render(Lens(), (town.junction(1, 2) + town.junction(1, 3)) / 2 + (3, 0), 180)
    )
    page.goto("/")
    paste_picture(page, photo)
    expect(heading(page)).to_have_text("Located on North Road")
    expect(page.get_by_text("looking south")).to_be_visible()
    expect(page.locator("path.band")).to_be_visible()
    expect(page.locator(".heading span")).to_have_css("rotate", "180deg")
    assert_accessible(page, "street-photo")


def test_leads_are_unconfirmed_and_not_drawn_like_an_answer(page, demo_studio):
    town = demo_studio.town
    street = Scene(town, "morning", 9).render(Lens(), (town.junction(1, 2) + town.junction(1, 3)) / 2 + (3, 0), 180)
    page.goto("/#map=17/36.001/-19.999")
    page.get_by_label("Search in this map view").check()
    page.evaluate("() => { const append = FormData.prototype.append; window.sent = []; FormData.prototype.append = function (name, value) { sent.push(name); append.call(this, name, value); }; }")  # noqa: E501 # fmt: skip
    paste_picture(page, to_png(cv2.blur(street[:, ::-1], (9, 9))))
    expect(heading(page)).to_have_text("Not found")
    assert page.evaluate("sent") == ["near", "radius_m", "file"]
    expect(page.get_by_role("heading", name="Leads unconfirmed")).to_be_visible()
    expect(page.locator(".lead")).to_have_count(page.locator(".leads img").count())
    expect(page.locator("path.highlight, path.band")).to_have_count(0)
    expect(page.get_by_role("link", name="GPX")).to_have_count(0)
    assert_accessible(page, "leads")
    page.locator(".leads button").first.click()
    expect(page.locator(".lead").first).to_be_in_viewport()


def test_an_unreadable_file_is_explained(page):
    page.goto("/")
    ask_with(page, {"name": "holiday.mp4", "mimeType": "video/mp4", "buffer": b"#EXTM3U\n"})
    expect(page.get_by_role("alert")).to_contain_text("holiday.mp4 is not an MP4")


def test_a_result_by_skyline_shows_both_images(page, demo):
    sample = {
        "name": "a.mp4",
        "mimeType": "video/mp4",
        "buffer": (demo.home.path / "files/samples/sample-1.mp4").read_bytes(),
    }
    page.goto(page.request.post("/api/queries/", multipart={"file": sample, "method": "thi"}).json()["link"])
    expect(page.locator(".skylines img")).to_have_count(2)
    assert_accessible(page, "skylines")


def test_the_api_page(page):
    page.goto("/api/")
    expect(page.get_by_text("/api/queries/{token}/export/{kind}/")).to_be_visible()


def test_cancel_deletes_a_file_that_has_arrived(page, demo):
    held = []
    page.route("**/api/queries/", lambda route: held.append((route, route.fetch())))
    page.goto("/")
    page.get_by_role("button", name="A building seen from the side").click()
    wait_for(lambda: page.wait_for_timeout(50) or held)
    page.get_by_role("button", name="Cancel").click()
    [(route, reply)] = held
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        route.fulfill(response=reply)
    assert page.request.get(f"/api/queries/{reply.json()['token']}/").status == 404
