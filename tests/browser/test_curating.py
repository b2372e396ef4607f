import json

from playwright.sync_api import expect

from geoplace.town.footage import Trip
from tests.browser.checks import assert_accessible, heading
from tests.browser.gestures import ask_with, choose_files, type_into

AWKWARD = "<img src=x onerror=alert(1)> {{2}} `a` =1+1"


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_a_dragged_vertex_shows_on_the_public_map(curator):
    page = curator
    [place] = page.request.get("/api/places/?search=Customs").json()["features"]
    page.goto(f"/#place={place['id']}")
    before = page.locator("path.highlight").bounding_box()
    page.goto(f"/admin/places/place/{place['id']}/change/")
    x, y = centre(page.locator(".marker-icon:not(.marker-icon-middle)").first)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 10, y + 120, steps=5)
    page.mouse.up()
    assert_accessible(page, "admin-place")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator(".messagelist")).to_contain_text("changed successfully")
    page.goto(f"/#place={place['id']}")
    assert page.locator("path.highlight").bounding_box()["height"] > before["height"] + 10


def test_a_boundary_is_drawn_with_a_hole(curator):
    page = curator
    page.goto("/admin/places/place/add/")
    type_into(page.get_by_label("Name"), "Courtyard")
    x, y = centre(page.locator("#map_main"))
    for tool, reach in (("polygon", 120), ("cut", 40)):
        page.locator(f".leaflet-pm-icon-{tool}").click()
        page.keyboard.down("Alt")
        for dx, dy in [(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]:
            page.mouse.move(x + dx * reach, y + dy * reach, steps=2)
            page.mouse.click(x + dx * reach, y + dy * reach)
        page.keyboard.up("Alt")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator(".messagelist")).to_contain_text("added successfully")
    [place] = page.request.get("/api/places/?search=Courtyard").json()["features"]
    assert [len(rings) for rings in place["geometry"]["coordinates"]] == [2]


def test_a_new_place_is_recognised_and_its_name_stays_text(curator, other_studio, tmp_path):
    page = curator
    (tmp_path / "outline.geojson").write_text(json.dumps(other_studio.boundary(0).__geo_interface__))
    page.goto("/admin/places/place/add/")
    type_into(page.get_by_label("Name"), AWKWARD)
    type_into(page.get_by_label("Description"), AWKWARD)
    choose_files(page.get_by_label("Boundary file"), tmp_path / "outline.geojson")
    choose_files(page.get_by_label("Add videos and photos"), [other_studio.pan(0), other_studio.photo(0, "sunny")])
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("row").filter(has_text=AWKWARD)).to_contain_text("Ready")
    assert_accessible(page, "admin-list")

    page.goto("/")
    expect(page.locator("#list").get_by_text(AWKWARD)).to_be_visible()
    ask_with(page, other_studio.photo(0, angle_deg=20))
    expect(heading(page)).to_have_text(AWKWARD)
    expect(page.locator(".leaflet-tooltip").get_by_text(AWKWARD).last).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Map page").click()
    download.value.save_as(tmp_path / "export.html")
    page.get_by_role("link", name="About this place").click()
    expect(page.locator(".description")).to_have_text(AWKWARD)
    expect(page.get_by_text("Recognised once")).to_be_visible()
    page.goto((tmp_path / "export.html").as_uri())
    expect(page.locator(".leaflet-tooltip")).to_have_text(AWKWARD)


def test_a_new_route_is_corrected_and_then_found(curator, demo_studio):
    page, street = curator, [(3, 0), (3, 1), (2, 1)]
    video, _ = demo_studio.drive("east.mp4", Trip(street, part=(0, 0.8)), "sunny")
    longer, _ = demo_studio.drive("longer.mp4", Trip(street), with_track=True)
    page.goto("/admin/routes/route/add/")
    type_into(page.get_by_label("Name"), "East Street")
    choose_files(page.get_by_label("Footage"), video)
    choose_files(page.get_by_label("Track file"), longer.with_suffix(".gpx"))
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator(".field-offset_s .errorlist")).to_contain_text("Give the time offset")
    expect(page.get_by_label("east.mp4")).to_be_checked()
    assert_accessible(page, "admin-kept")
    type_into(page.get_by_label("Time offset"), "0")
    page.get_by_role("button", name="Save", exact=True).click()
    row = page.get_by_role("row").filter(has_text="East Street")
    expect(row).to_contain_text("Ready")
    row.get_by_role("link").click()
    expect(page.locator(".skylines img")).to_have_count(1)
    assert_accessible(page, "admin-route")
    page.get_by_role("link", name="to replace or remove").click()
    assert_accessible(page, "admin-recordings")
    page.get_by_role("link", name="east.mp4").click()
    expect(page.get_by_label("Replace with")).to_be_visible()
    assert_accessible(page, "admin-recording")

    page.goto("/")
    ask_with(page, demo_studio.drive("ask.mp4", Trip(street, lane_m=4, speed_m_s=12, part=(0, 0.7)))[0])
    expect(heading(page)).to_have_text("East Street")


def drawn_lines(page):
    read = """async () => (await import("/static/geoplace/stage.js")).Stage.current.highlights.getLayers()
        .filter((layer) => layer.options.className?.startsWith("highlight"))
        .map((layer) => layer.toGeoJSON(7).features[0].geometry.coordinates)"""
    return page.evaluate(read)


def test_a_result_matches_its_export_and_follows_the_catalogue(curator, demo_studio):
    page, street = curator, [(0, 0), (0, 1)]
    video, _ = demo_studio.drive("west.mp4", Trip(street), "sunny", with_track=True)
    page.goto("/admin/routes/route/add/")
    type_into(page.get_by_label("Name"), "West Street")
    choose_files(page.get_by_label("Footage"), [video, video.with_suffix(".gpx")])
    page.get_by_role("button", name="Save", exact=True).click()
    row = page.get_by_role("row").filter(has_text="West Street")
    expect(row).to_contain_text("Ready")
    change_page = row.get_by_role("link").get_attribute("href")

    page.goto("/")
    ask_with(page, demo_studio.drive("two.mp4", Trip([*street, (2, 1)], speed_m_s=12, fps=7, part=(0, 0.7)))[0])
    expect(heading(page)).to_have_text("West Street, Market Street")
    with page.expect_download() as download:
        page.get_by_role("link", name="GeoJSON").click()
    exported = json.loads(download.value.path().read_text())["features"]
    assert drawn_lines(page) == [feature["geometry"]["coordinates"][0] for feature in exported]
    result = page.url

    page.goto(change_page)
    page.get_by_role("link", name="Delete").click()
    page.get_by_role("button", name="Yes").click()
    page.goto(result)
    expect(heading(page)).to_have_text("Market Street")
    expect(page.get_by_text("so its part is withdrawn")).to_be_visible()
    expect(page.get_by_alt_text("The matching frame")).to_have_js_property("naturalWidth", 480)
    assert_accessible(page, "withdrawn")


def test_a_colleagues_edit_is_shown_and_kept(curator):
    [place] = curator.request.get("/api/places/?search=Library").json()["features"]
    colleague = curator.context.new_page()
    for page, text in ((curator, "Mine"), (colleague, "Theirs")):
        page.goto(f"/admin/places/place/{place['id']}/change/")
        type_into(page.get_by_label("Description"), text)
    type_into(colleague.get_by_label("Name"), "New Library")
    colleague.get_by_role("button", name="Save", exact=True).click()
    expect(colleague.locator(".messagelist")).to_contain_text("changed successfully")
    curator.get_by_role("button", name="Save", exact=True).click()
    expect(curator.locator(".field-description .errorlist")).to_contain_text("They changed this to “Theirs”")
    expect(curator.get_by_label("Name")).to_have_value("New Library")
    expect(curator.get_by_label("Description")).to_have_value("Mine")
    assert_accessible(curator, "admin-stale")


def test_the_api_page_sends_only_what_was_filled_in(curator, demo_studio):
    page, (video, _) = curator, demo_studio.drive("api.mp4", Trip([(3, 3), (2, 3)], fps=2), with_track=True)
    page.goto("/api/")
    operation = page.locator("#operations-routes-routes_create")
    operation.click()
    operation.get_by_role("button", name="Try it out").click()
    type_into(operation.locator("tr[data-property-name=name] input[type=text]"), "By the API page")
    choose_files(operation.locator("tr[data-property-name=track] input[type=file]"), video.with_suffix(".gpx"))
    choose_files(operation.locator("tr[data-property-name=media] input[type=file]"), video)
    with page.expect_response("**/api/routes/") as sent:
        operation.get_by_role("button", name="Execute").click()
    route = sent.value.json()
    assert sent.value.status == 202, route
    settings = [
        route["properties"][name] for name in ("description", "offset_s", "projection", "forward_deg", "rear_facing")
    ]
    assert settings == ["", None, "", 0, False]
