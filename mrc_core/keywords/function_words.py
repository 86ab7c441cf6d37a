"""Words that carry grammar rather than topic. They never begin or end a mined keyword."""

_WORDS = """
a an the this that these those some any no every each either neither both all few many much more
most less least other others another such same own several enough
i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself
she her hers herself it its itself they them their theirs themselves one ones someone somebody
something anyone anybody anything everyone everybody everything nobody nothing none
what which who whom whose when where why how whether whatever
am is are was were be been being do does did done doing have has had having get gets got getting
can cannot could may might must shall should will would
don doesn didn isn aren wasn weren haven hasn hadn couldn shouldn wouldn
about above across after against along among around as at before behind below beside besides
between beyond by despite down during except for from in inside into like near of off on onto out
outside over per since than through throughout till to toward towards under until up upon via vs
with within without
and but or nor so yet if because although though unless while
not also just only very too quite really even ever never always often still again already here
there then now else please yes
的 了 是 吗 呢 吧 啊 呀 么 我 你 他 她 它 们 这 那 哪 什 怎 谁
和 与 或 及 被 把 很 也 就 还 又 将 在
如何 为何 为什 多少 多久 可以 能否 是否 请问 没有 有没 一个 一下 一些 因为 所以 如果 但是 已经 应该
"""
FUNCTION_WORDS = frozenset(_WORDS.split())
#: A run of characters that holds one of these is a piece of a question, not a word.
QUESTION_CHARACTERS = frozenset("怎什哪啥咋吗呢么")
