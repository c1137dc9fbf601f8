"""What a mail program adds to a comment that is sent by mail."""

import re

# Each pattern starts with a line break, which is far quicker to search for than a line's start.
_FOOTER = re.compile(
    r"""\n(?:(?:Sent\ from\ (?:my|Mail|Outlook|Yahoo|Gmail|Proton)|Sent\ (?:via|with)(?=\ [A-Z])
        |Get\ Outlook\ for|Envoyé\ (?:de|depuis)\ mon|Enviado\ (?:desde\ mi|do\ meu)
        |Inviato\ da|Verstuurd\ vanaf\ mijn|Skickat\ från\ min|Sendt\ fra\ min|Wysłane\ z
        |Отправлено\ (?:с|из)|(?:Đã\ gửi|Được\ gửi|Gửi)\ từ)(?:\ [\w'’&-]++){0,6}\.?
      |Von\ meinem(?:\ \S++){1,4}\ gesendet\.?|(?:发自|發自|来自)我的[\w\ ]{1,20}
      |[从從]我的[\w\ ]{1,20}[发傳]送|[\w\ ]{1,20}から送信|나의\ [\w\ ]{1,20}에서\ 보냄)$""",
    re.MULTILINE | re.VERBOSE,
)
# As in "On 6 March 2025, Ann wrote:", which a program may wrap before its last word.
_INTRODUCTION = re.compile(
    r"""\n(?!>)(?=[^\n]{0,200}(?:\d{4}|\d:\d\d|\w@\w))  # it has a date or an address
    (?![^\n]{0,200}[a-z\d]{4}[.!?]\ [A-Z][a-z]++\ [a-z]{3})  # and no sentence of the writer's
    [^\n]{0,200}?(?:[ \n](?:wrote|schrieb|a\ écrit|escribió|escreveu|ha\ scritto|schreef|skrev
        |napisał|пишет|написал|đã\ viết)|写道|寫道|작성|\w@[\w.-]++>)[^\n]{0,80}[:：]$(?=\n++>)""",
    re.MULTILINE | re.VERBOSE,
)
# Outlook puts the earlier mail under its headers, and does not mark it as a quote.
_EARLIER_MAIL = re.compile(
    r"\n(?:-{3,9} ?(?:Original|Forwarded) [Mm]essage ?-{3,9}$"
    r"|(?:From|Von|De|Van|Da|发件人) ?[:：].{1,200}\n"
    r"(?:Sent|Date|Gesendet|Envoyé|Enviado|Verzonden|Inviato|发送时间) ?[:：])",
    re.MULTILINE,
)
# Two hyphens also divide a comment. A signature starts with a name, which is not a sentence, and
# has a few short lines.
_SIGNATURE = re.compile(
    r"\n-- ?\n++(?!>).{1,60}+(?<![^\WA-Z]{3}\.)(?<![!?。！？])(?>(?:\n++(?!>).{1,100}+){0,7})"
    r"(?=\n*+(?:>|\Z))"
)


def without_mail_parts(comment: str) -> str:
    """Drop a signature, a device's footer, and the lines that introduce an earlier mail."""
    if "\n" not in comment:
        return comment
    if earlier := _EARLIER_MAIL.search(comment):
        comment = comment[: earlier.start()]
    if "\n>" in comment:
        comment = _INTRODUCTION.sub("\n", f"\n{comment}")[1:]
    return _SIGNATURE.sub("", _FOOTER.sub("", comment))
