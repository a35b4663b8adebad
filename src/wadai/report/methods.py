from wadai.report.view import View


def methods(view: View) -> str:
    return "To be written."
