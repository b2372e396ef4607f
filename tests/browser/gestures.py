"""What people do with their hands. Playwright's shortcuts skip the events that a page can get wrong."""

SHORTCUTS = ("fill", "set_input_files", "dispatch_event", "select_option")


def type_into(field, text):
    field.click()
    field.page.keyboard.press("ControlOrMeta+A")
    field.page.keyboard.type(text)


def choose_files(button, files):
    with button.page.expect_file_chooser() as chooser:
        button.click()
    chooser.value.set_files(files)


def ask_with(page, file):
    choose_files(page.get_by_role("button", name="Choose a photo or video"), file)


def paste_picture(page, png):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    copy = """(bytes) => navigator.clipboard.write([
        new ClipboardItem({ "image/png": new Blob([new Uint8Array(bytes)], { type: "image/png" }) })])"""
    page.evaluate(copy, list(png))
    page.keyboard.press("ControlOrMeta+V")
