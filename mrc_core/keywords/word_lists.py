"""Opposites, synonyms, kindred nouns and joining words for rewriting, written by a model."""

from collections import defaultdict

_OPPOSITES = """
good/bad best/worst better/worse big/small bigger/smaller biggest/smallest large/small
largest/smallest high/low higher/lower highest/lowest long/short longer/shorter longest/shortest
tall/short taller/shorter old/young older/younger oldest/youngest old/new hot/cold warm/cool
fast/slow faster/slower fastest/slowest quickly/slowly easy/hard easier/harder easiest/hardest
easy/difficult cheap/expensive cheapest/dearest rich/poor richest/poorest strong/weak
strongest/weakest strengths/weaknesses thick/thin fat/thin wet/dry oily/dry
full/empty clean/dirty safe/dangerous safest/riskiest safe/unsafe healthy/unhealthy legal/illegal
possible/impossible happy/sad happy/unhappy happiest/saddest true/false real/fake
positive/negative public/private male/female man/woman men/women boy/girl boys/girls
guy/girl guys/girls husband/wife boyfriend/girlfriend father/mother son/daughter brother/sister
king/queen adult/child adults/children friend/enemy friends/enemies teacher/student buyer/seller
employer/employee landlord/tenant beginners/experts introvert/extrovert married/single first/last
early/late earliest/latest before/after morning/evening summer/winter
north/south east/west northern/southern eastern/western
top/bottom above/below inside/outside indoor/outdoor internal/external
front/back near/far closest/farthest online/offline always/never more/less most/least
maximum/minimum major/minor majority/minority common/rare similar/different
similarities/differences advantages/disadvantages advantage/disadvantage pros/cons benefits/risks
benefits/drawbacks success/failure successful/unsuccessful loss/gain profit/loss income/expenses
birth/death alive/dead causes/effects
love/hate loves/hates buy/sell buying/selling bought/sold lose/gain losing/gaining
win/lose wins/loses won/lost winning/losing pass/fail passed/failed
succeed/fail start/stop start/quit starting/stopping started/ended begin/end began/ended
beginning/end open/close opened/closed opening/closing increase/decrease increase/reduce
increased/decreased increasing/decreasing improve/worsen raise/lower rise/fall rising/falling
rose/fell grow/shrink add/remove adding/removing added/removed create/delete recover/delete
install/uninstall enable/disable activate/deactivate lock/unlock block/unblock connect/disconnect
follow/unfollow subscribe/unsubscribe upload/download import/export imports/exports input/output
encrypt/decrypt upgrade/downgrade login/logout show/hide send/receive sent/received
lend/borrow deposit/withdraw save/spend earn/spend saving/spending join/leave joined/left
enter/exit arrive/depart arrival/departure push/pull accept/reject accepted/rejected
allow/forbid allowed/banned agree/disagree support/oppose supported/opposed attack/defend
hire/fire hired/fired build/destroy built/destroyed remember/forget
read/write reading/writing sleep/wake laugh/cry marry/divorce marriage/divorce
freeze/melt heat/cool include/exclude attract/repel inflation/deflation supply/demand
credit/debit urban/rural ancient/modern natural/artificial permanent/temporary direct/indirect
formal/informal active/passive static/dynamic domestic/international simple/complex loud/quiet
sweet/sour smart/stupid beautiful/ugly useful/useless interesting/boring overrated/underrated
popular/unpopular vertical/horizontal black/white
大/小 高/低 长/短 快/慢 胖/瘦 冷/热 早/晚 远/近 轻/重 深/浅 厚/薄 买/卖 男/女
左/右 输/赢 涨/跌
最好/最差 好处/坏处 优点/缺点 便宜/昂贵 简单/复杂 容易/困难 安全/危险 免费/收费 成功/失败 正确/错误
增加/减少 提高/降低 提升/降低 上升/下降 放大/缩小 增肥/减肥 变白/变黑 开始/结束 开始/停止 播放/暂停
打开/关闭 打开/关掉 开启/关闭 开通/取消 开通/关闭 开机/关机 开灯/关灯 开门/关门 安装/卸载 上传/下载
添加/删除 恢复/删除 保存/删除 显示/隐藏 连接/断开 加入/退出 登录/退出 进入/退出 注册/注销 绑定/解绑
加密/解密 锁定/解锁 冻结/解冻 设置/取消 预订/退订 购买/退货 充值/提现 存钱/取钱 转入/转出 收款/付款
借款/还款 借钱/还钱 收入/支出 进口/出口 输入/输出 发送/接收 导入/导出 升级/降级 允许/禁止 同意/拒绝
支持/反对 喜欢/讨厌 记住/忘记 结婚/离婚 上班/下班 上课/下课 入职/离职 出发/到达 起飞/降落 起床/睡觉
提前/推迟 之前/之后 以前/以后 饭前/饭后 婚前/婚后 今天/明天 昨天/明天 今年/去年 上午/下午 早上/晚上
白天/晚上 夏天/冬天 南方/北方 国内/国外 里面/外面 上面/下面 线上/线下 爸爸/妈妈 老公/老婆 儿子/女儿
哥哥/姐姐 老师/学生 老人/小孩 开心/难过 相同/不同 预防/治疗
有用/没用
"""

# Only words that can stand for each other in any sentence, as the part of speech they mostly are.
_SAME = """
buy/purchase bought/purchased biggest/largest quickly/rapidly fix/repair movies/films
photo/photograph photos/photographs kids/children choose/select easiest/simplest
cheap/inexpensive cars/automobiles bicycle/bike bicycles/bikes usually/normally/typically
often/frequently almost/nearly located/situated built/constructed disadvantages/drawbacks
doctor/physician doctors/physicians happen/occur happens/occurs happened/occurred maybe/perhaps
delete/erase huge/enormous costly/expensive
怎么/如何/怎样 为什么/为啥/为何 哪里/哪儿/什么地方 多久/多长时间 哪个/哪一个 删除/删掉 修改/更改
提高/提升 方法/办法 区别/差别 好处/益处 照片/相片 电脑/计算机 孩子/小孩 医生/大夫 妈妈/母亲
爸爸/父亲 开心/高兴 马上/立刻 挑选/选择 治疗/医治
"""

# Things of one sort. The first of each group are those that take the others' places.
_KINDRED = """
wasp/beetle/ant/bee/moth/spider goat/rabbit/dog/cat/horse/cow/pig camel/tiger/lion/bear/elephant
swan/duck/owl/eagle/penguin/bird crab/dolphin/whale/shark/octopus/otter willow/maple/oak/pine/tree
chapel/tower/lighthouse/mill/bridge/castle/cathedral/barn museum/hotel/school/hospital/library
market/restaurant/shop/bakery/factory/station/airport barge/yacht/ferry/ship/boat
tram/truck/train/car/plane/bicycle/bus canal/lake/river/stream/sea village/town/city/island
cellar/garage/kitchen/garden/bedroom poem/song/novel/book/film flute/violin/piano/cello/guitar
baker/sailor/teacher/doctor/farmer/student/driver/captain mayor/prince/king/queen/president
cousin/sister/mother/father/brother/uncle/aunt lamp/bell/clock pear/lemon/apple/banana/carrot
wax/sugar/honey/milk/butter/salt/flour/bread/rice cider/juice/tea/coffee/wine/beer
copper/silver/gold/iron/steel/wood/stone/glass purple/yellow/red/blue/green/white/black
concert/lecture/meeting/festival/wedding
黄蜂/蚂蚁/蜜蜂/蝴蝶 山羊/兔子/猫/狗 大象/老虎/熊猫/狮子 海豚/螃蟹/章鱼/鲨鱼 水塔/磨坊/灯塔/石桥
博物馆/医院/学校/图书馆/银行/工厂 超市/书店/商店/饭店/咖啡馆 轮船/火车/汽车/飞机/地铁/渡船
司机/农民/老师/医生/学生 姐姐/哥哥/爸爸/妈妈 西瓜/香蕉/苹果/橘子 蜂蜡/牛奶/蜂蜜/面包/米饭
果汁/咖啡/绿茶/红茶 吉他/笛子/钢琴/小提琴 紫色/黄色/红色/蓝色/绿色 演出/比赛/会议/考试
"""


def _alternatives(groups: str) -> dict[str, list[str]]:
    """For each word of a group written as "a/b/c", the others."""
    others: dict[str, list[str]] = defaultdict(list)
    for group in groups.split():
        words = group.split("/")
        for word in words:
            others[word] += [other for other in words if other != word]
    return dict(others)


ANTONYMS = _alternatives(_OPPOSITES)
SYNONYMS = _alternatives(_SAME)
KINDRED = _alternatives(_KINDRED)


#: What stands on either side of these can be exchanged without changing the meaning.
SYMMETRIC = ("and", "or", "vs", "versus", "和", "或", "或者", "还是", "、")
#: A pattern of words that give the names on either side of them different roles.
DIRECTED = "to|into|beat|defeat(ed)?|invaded?|attack(ed)?|supports?|到|去|至|飞|打败"
MONTHS = "January|February|March|April|May|June|July|August|September|October|November|December"
TIMES = f"{MONTHS}|summer|winter|autumn|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)days?"
#: Babel knows few Chinese cities, and jieba takes many ordinary words for places.
CHINESE_CITIES = (
    "北京 上海 广州 深圳 天津 重庆 杭州 南京 苏州 成都 武汉 西安 长沙 郑州 济南 青岛 沈阳 厦门 昆明"
)

POLITE_ENGLISH = ("Quick question: {}", "{} Thanks!", "Hi, {}", "Just wondering, {}")
POLITE_CHINESE = ("请问{}", "想问一下，{}", "求助，{}", "你好，{}")
