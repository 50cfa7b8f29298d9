"""What set-up asks, and in which order. The wizard and `maxwell setup` both show this."""

from dataclasses import dataclass
from typing import Literal

from app.core.profile.styles import STYLES


@dataclass(frozen=True)
class Option:
    value: str
    title: str
    about: str = ""


@dataclass(frozen=True)
class Question:
    key: str
    """A topic of user.md, `tasks`, or the name of a setting."""
    label: str
    kind: Literal["line", "lines", "choice", "switch", "hotkey"] = "line"
    hint: str = ""
    options: tuple[Option, ...] = ()

    def options_with(self, answer: str) -> tuple[Option, ...]:
        """What was written by hand is an option too, so that it can be kept."""
        if any(option.value == answer for option in self.options):
            return self.options
        return (Option(answer, "Your own", answer), *self.options)

    def told(self, answer: str) -> str:
        """The answer on one line."""
        titles = {option.value: option.title for option in self.options}
        return titles.get(answer, answer.replace("\n", "; "))


@dataclass(frozen=True)
class Page:
    key: str
    name: str
    title: str
    about: str
    questions: tuple[Question, ...] = ()


ON, OFF = "yes", "no"

_STYLES = (
    *(Option(style.name, style.name, f"“{style.sample}”") for style in STYLES),
    Option("", "No preference", "Max's own way: direct and brief."),
)
_FREEDOMS = (
    Option("ask", "Ask first", "Max reads freely, and asks before each edit and command."),
    Option(
        "auto", "The safe things", "Edits in the folder, which you can undo, and harmless sandboxed commands."
    ),
    Option("all", "Everything", "Also deletes, pushes and changes files outside the folder without asking."),
)

WELCOME = Page(
    "welcome",
    "Welcome",
    "Meet Max",
    "Max is an engineer who reads, edits and runs your code, with a model on your own machine. "
    "A few questions help him to fit in. You can skip any of them, and change your answers later.",
)
BRAIN = Page("brain", "Brain", "Which model should Max think with?", "")
SUMMARY = Page(
    "summary",
    "Summary",
    "Is this right?",
    "What you said about yourself is in user.md and tasks.md, which you can edit by hand at any time. "
    "It goes to the model with your messages.",
)
HELLO = Page("hello", "First reply", "Max's first words", "")

PAGES = (
    WELCOME,
    Page(
        "name",
        "Name",
        "What should Max call you?",
        "A first name or a nickname will do.",
        (Question("name", "Name"),),
    ),
    Page(
        "role",
        "Role",
        "What do you do?",
        "It tells Max what he can take for granted.",
        (Question("role", "Role", hint="Backend developer, student, data scientist…"),),
    ),
    Page(
        "project",
        "Project",
        "What are you working on?",
        "Max will reach for the tools that you use.",
        (
            Question("project", "Project", hint="A booking service, a game, a thesis…"),
            Question("stack", "Stack", hint="Python, PostgreSQL, React…"),
        ),
    ),
    Page(
        "blocker",
        "Blocker",
        "What is most in your way?",
        "Max keeps it in mind when he gives advice.",
        (Question("blocker", "Biggest blocker", hint="Flaky tests, old code that nobody understands…"),),
    ),
    Page(
        "goals",
        "Goals and tasks",
        "Where are you heading?",
        "Goals are what you want in the long run. Tasks are what is next.",
        (
            Question("goals", "Goals", "lines", "Ship the first release"),
            Question("tasks", "Tasks", "lines", "Fix the login test"),
        ),
    ),
    Page(
        "style",
        "Style",
        "How should Max talk?",
        "Here he reports the same fix in each style.",
        (Question("style", "Style", "choice", options=_STYLES),),
    ),
    BRAIN,
    Page(
        "habits",
        "Habits",
        "How should Max fit into your day?",
        "",
        (
            Question("desktop.hotkey", "Hotkey", "hotkey", "Asks Max about your screen, from any program."),
            Question("desktop.start_at_login", "Start at login", "switch", "Hidden, in the tray."),
            Question("approve", "What Max may do unasked", "choice", options=_FREEDOMS),
        ),
    ),
    SUMMARY,
    HELLO,
)
QUESTIONS = tuple(question for page in PAGES for question in page.questions)
