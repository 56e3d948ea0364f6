"""glfw's keys, by the names that imgui and the editor know them by."""

import string

import glfw
from imgui_bundle import imgui

BUTTONS = {glfw.MOUSE_BUTTON_LEFT: "left", glfw.MOUSE_BUTTON_RIGHT: "right", glfw.MOUSE_BUTTON_MIDDLE: "middle"}

_NAMES = {glfw.KEY_ESCAPE: "escape", glfw.KEY_F1: "f1", glfw.KEY_ENTER: "enter", glfw.KEY_KP_ENTER: "enter"}
_NAMES |= dict.fromkeys((glfw.KEY_DELETE, glfw.KEY_BACKSPACE), "delete")
_SHARED = ["tab", "home", "end", "delete", "backspace", "space", "enter", "escape", *string.ascii_lowercase]
IMGUI_KEYS = {getattr(glfw, f"KEY_{name.upper()}"): getattr(imgui.Key, name) for name in _SHARED}
IMGUI_KEYS |= {
    getattr(glfw, f"KEY_{way.upper()}"): getattr(imgui.Key, f"{way}_arrow") for way in ("left", "right", "up", "down")
}
IMGUI_KEYS[glfw.KEY_KP_ENTER] = imgui.Key.enter
IMGUI_MODIFIERS = {
    glfw.MOD_CONTROL: imgui.Key.mod_ctrl,
    glfw.MOD_SHIFT: imgui.Key.mod_shift,
    glfw.MOD_ALT: imgui.Key.mod_alt,
    glfw.MOD_SUPER: imgui.Key.mod_super,
}


def modifiers_of(bits: int) -> set[str]:
    """Command counts as Ctrl."""
    names = {"ctrl": glfw.MOD_CONTROL | glfw.MOD_SUPER, "shift": glfw.MOD_SHIFT, "alt": glfw.MOD_ALT}
    return {name for name, bit in names.items() if bits & bit}


def name_of(key: int, scancode: int, is_shortcut: bool) -> str:
    """A shortcut goes by the letter on the key, and anything else by where the key is."""
    if is_shortcut and (letter := glfw.get_key_name(key, scancode)) and letter.isascii():
        return str(letter).lower()
    return chr(key).lower() if 32 < key < 127 else _NAMES.get(key, "")


def chord_of(name: str, modifiers: set[str]) -> str:
    """As a menu writes it."""
    return "+".join(part.title() for part in (*sorted(modifiers - {"alt"}), name))
