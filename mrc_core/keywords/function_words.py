"""English words that carry grammar rather than topic. They never begin or end a mined keyword."""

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
"""
FUNCTION_WORDS = frozenset(_WORDS.split())
