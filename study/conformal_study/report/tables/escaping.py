"""Any text as Markdown takes it, or pdfLaTeX with no package loaded."""

import re
import unicodedata

from ...core.errors import printable

_TEXT = {
    **{character: rf"\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}"},
    **{"[": "{[}", "]": "{]}", "*": "{*}", "`": r"\`{}", "\n": " ", "–": "--", "−": "$-$"},
    **{"†": r"\dag{}", "‡": r"\ddag{}", "§": r"\S{}", "¶": r"\P{}", "′": "$'$", "ο": "$o$"},
}
_SYMBOLS = """
    α alpha β beta γ gamma δ delta ε epsilon ϵ epsilon ζ zeta η eta θ theta ϑ vartheta ι iota
    κ kappa λ lambda μ mu ν nu ξ xi π pi ϖ varpi ρ rho ϱ varrho σ sigma ς varsigma τ tau υ upsilon
    φ phi ϕ phi χ chi ψ psi ω omega Γ Gamma Δ Delta Θ Theta Λ Lambda Ξ Xi Π Pi Σ Sigma Υ Upsilon
    Φ Phi Ψ Psi Ω Omega ℓ ell ∞ infty ∂ partial ∇ nabla ∆ Delta ∅ emptyset √ surd ∑ sum ∏ prod
    ∫ int ± pm ∓ mp ⋅ cdot ∙ cdot ∘ circ ∗ ast ⋆ star ⊕ oplus ⊗ otimes ∩ cap ∪ cup ∧ wedge ∨ vee
    ≤ le ≥ ge ⩽ le ⩾ ge ≠ ne ≈ approx ∼ sim ≃ simeq ≅ cong ≡ equiv ∝ propto ≪ ll ≫ gg ⊥ perp
    ∈ in ∉ notin ⊂ subset ⊆ subseteq ⊃ supset ⊇ supseteq ∀ forall ∃ exists ∣ mid ∥ parallel ‖ Vert
    → to ← gets ↑ uparrow ↓ downarrow ↔ leftrightarrow ⇒ Rightarrow ⇐ Leftarrow ⇔ Leftrightarrow
    ↦ mapsto ⟨ langle ⟩ rangle ⌈ lceil ⌉ rceil ⌊ lfloor ⌋ rfloor
"""
_KNOWN = (
    {symbol: rf"$\{name}$" for symbol, name in re.findall(r"(\S) (\w+)", _SYMBOLS)}
    | dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX", strict=True))
    | _TEXT
)
_ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0307": "dot"}
_BUILT_IN = "‘’“”—…•‰€™"  # beside Latin-1, LaTeX reads these by itself


def as_markdown(text: str) -> str:
    """An underscore inside a word is plain text already."""
    line = printable(text).replace("\n", " ")
    return re.sub(r"[\\`*\[\]<>|$~&]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", line)


def as_latex(text: str) -> str:
    """Scripts that pdfLaTeX lacks, such as Chinese, are left for XeLaTeX or LuaLaTeX."""
    plain = unicodedata.normalize("NFC", printable(text))
    unjoined = re.sub(r"(?<=[-,'])(?=[-,'])", "\0", plain)  # -- would become a dash
    letters = re.findall(f"(.)([{''.join(_ACCENTS)}]?)", unjoined, re.DOTALL)
    return "".join(_accented(*letter) for letter in letters).replace("\0", "{}")


def _accented(character: str, accent: str) -> str:
    """Such as q̂, for which Unicode has no letter."""
    if not accent:
        return _character(character)
    return rf"$\{_ACCENTS[accent]}{{\mbox{{{_character(character)}}}}}$"


def _character(character: str) -> str:
    if character in _KNOWN or character <= "ÿ" or character in _BUILT_IN:
        return _KNOWN.get(character, character)
    kind, plain = unicodedata.decomposition(character), unicodedata.normalize("NFKC", character)
    if kind.startswith("<") and plain != character:  # a variant, such as ₂, 𝛼 or a thin space
        command = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}.get(kind.split()[0])
        return f"{command}{{{as_latex(plain)}}}" if command else as_latex(plain)
    if unicodedata.category(character)[0] in "SC" or "\u2000" <= character <= "\u2bff":
        return rf"\texttt{{U+{ord(character):04X}}}"  # a symbol that would stop the whole paper
    return character
