from playwright.sync_api import expect


def test_an_uploaded_video_shows_its_route(page, demo):
    page.goto("/")
    page.wait_for_selector("body[data-ready]")
    page.set_input_files("#file", demo.home.path / "files/samples/sample-1.mp4")
    expect(page.get_by_role("status")).to_contain_text("Market Street")
    expect(page.locator("path.highlight")).to_be_visible()
