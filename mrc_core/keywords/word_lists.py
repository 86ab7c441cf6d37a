"""Opposites, near-synonyms and joining words for the rules that make pairs, written by a model."""

from collections import defaultdict

_OPPOSITES = """
good/bad best/worst better/worse big/small bigger/smaller biggest/smallest large/small
largest/smallest high/low higher/lower highest/lowest long/short longer/shorter longest/shortest
tall/short taller/shorter old/young older/younger oldest/youngest old/new hot/cold warm/cool
fast/slow faster/slower fastest/slowest quickly/slowly easy/hard easier/harder easiest/hardest
easy/difficult cheap/expensive cheapest/dearest free/paid rich/poor richest/poorest strong/weak
strongest/weakest strengths/weaknesses heavy/light dark/light thick/thin fat/thin wet/dry oily/dry
full/empty clean/dirty safe/dangerous safest/riskiest safe/unsafe healthy/unhealthy legal/illegal
possible/impossible happy/sad happy/unhappy happiest/saddest true/false real/fake right/wrong
left/right positive/negative public/private male/female man/woman men/women boy/girl boys/girls
guy/girl guys/girls husband/wife boyfriend/girlfriend father/mother son/daughter brother/sister
king/queen adult/child adults/children friend/enemy friends/enemies teacher/student buyer/seller
employer/employee landlord/tenant beginners/experts introvert/extrovert married/single first/last
early/late earliest/latest before/after past/future morning/evening day/night summer/winter
today/tomorrow yesterday/tomorrow north/south east/west northern/southern eastern/western
top/bottom above/below over/under up/down inside/outside indoor/outdoor internal/external
front/back near/far closest/farthest online/offline with/without always/never more/less most/least
many/few maximum/minimum major/minor majority/minority common/rare similar/different same/different
similarities/differences advantages/disadvantages advantage/disadvantage pros/cons benefits/risks
benefits/drawbacks success/failure successful/unsuccessful profit/loss income/expenses war/peace
life/death birth/death alive/dead born/buried cause/prevent causes/prevents causes/effects
love/hate loves/hates like/dislike buy/sell buying/selling bought/sold lose/gain losing/gaining
lost/gained loss/gain win/lose wins/loses won/lost winning/losing pass/fail passed/failed
succeed/fail start/stop start/quit starting/stopping started/ended begin/end began/ended
beginning/end open/close opened/closed opening/closing increase/decrease increase/reduce
increased/decreased increasing/decreasing improve/worsen raise/lower rise/fall rising/falling
rose/fell grow/shrink add/remove adding/removing added/removed create/delete recover/delete
install/uninstall enable/disable activate/deactivate lock/unlock block/unblock connect/disconnect
follow/unfollow subscribe/unsubscribe upload/download import/export imports/exports input/output
encrypt/decrypt upgrade/downgrade login/logout show/hide send/receive sent/received give/take
lend/borrow deposit/withdraw save/spend earn/spend saving/spending join/leave joined/left
enter/exit arrive/depart arrival/departure come/go push/pull accept/reject accepted/rejected
allow/forbid allowed/banned agree/disagree support/oppose supported/opposed attack/defend
hire/fire hired/fired build/destroy built/destroyed remember/forget learn/teach learning/teaching
ask/answer read/write reading/writing sleep/wake laugh/cry marry/divorce marriage/divorce
book/cancel freeze/melt heat/cool include/exclude attract/repel inflation/deflation supply/demand
credit/debit urban/rural ancient/modern natural/artificial permanent/temporary direct/indirect
formal/informal active/passive static/dynamic domestic/international simple/complex loud/quiet
sweet/sour smart/stupid beautiful/ugly useful/useless interesting/boring overrated/underrated
popular/unpopular vertical/horizontal odd/even black/white can/cannot
大/小 多/少 高/低 长/短 快/慢 胖/瘦 冷/热 早/晚 远/近 轻/重 深/浅 厚/薄 买/卖 男/女
左/右 输/赢 涨/跌
最好/最差 好处/坏处 优点/缺点 便宜/昂贵 简单/复杂 容易/困难 安全/危险 免费/收费 成功/失败 正确/错误
增加/减少 提高/降低 提升/降低 上升/下降 放大/缩小 增肥/减肥 变白/变黑 开始/结束 开始/停止 播放/暂停
打开/关闭 打开/关掉 开启/关闭 开通/取消 开通/关闭 开机/关机 开灯/关灯 开门/关门 安装/卸载 上传/下载
添加/删除 恢复/删除 保存/删除 显示/隐藏 连接/断开 登录/退出 加入/退出 进入/退出 注册/注销 绑定/解绑
加密/解密 锁定/解锁 冻结/解冻 设置/取消 预订/退订 购买/退货 充值/提现 存钱/取钱 转入/转出 收款/付款
借款/还款 借钱/还钱 收入/支出 进口/出口 输入/输出 发送/接收 导入/导出 升级/降级 允许/禁止 同意/拒绝
支持/反对 喜欢/讨厌 记住/忘记 结婚/离婚 上班/下班 上课/下课 入职/离职 出发/到达 起飞/降落 起床/睡觉
提前/推迟 之前/之后 以前/以后 饭前/饭后 婚前/婚后 今天/明天 昨天/明天 今年/去年 上午/下午 早上/晚上
白天/晚上 夏天/冬天 南方/北方 国内/国外 里面/外面 上面/下面 线上/线下 爸爸/妈妈 老公/老婆 儿子/女儿
哥哥/姐姐 老师/学生 老人/小孩 开心/难过 相同/不同 原因/后果 预防/治疗 可以/不能
能吃/不能吃 有用/没用
"""

_SAME = """
buy/purchase big/large biggest/largest small/little begin/start began/started quickly/fast
fix/repair learn/study movie/film movies/films photo/picture photos/pictures kids/children
get/obtain make/create choose/pick/select reduce/decrease increase/raise improve/enhance
difficult/hard easy/simple easiest/simplest cheap/inexpensive best/finest/greatest good/decent
bad/poor wrong/incorrect stop/quit delete/remove/erase show/display help/assist need/require
way/method ways/methods job/position car/automobile phone/smartphone website/site app/application
apps/applications money/cash reason/cause problem/issue problems/issues tips/advice smart/clever
rich/wealthy famous/renowned important/significant main/chief/principal often/frequently
usually/normally/typically almost/nearly also/additionally later/afterwards about/regarding
located/situated built/constructed called/named used/utilized many/numerous several/various
part/portion area/region town/township people/persons received/got became/turned however/but
advantages/benefits disadvantages/drawbacks difference/distinction mean/signify really/actually
doctor/physician shop/store happen/occur happens/occurs try/attempt answer/reply sick/ill
怎么/如何/怎样/咋 为什么/为啥/为何 哪里/哪儿/什么地方 多久/多长时间 有哪些/有什么 是什么/是啥
可以/能/能够 哪个/哪一个 什么时候/何时/啥时候 多少钱/什么价格 购买/买 打开/开启 关闭/关掉 删除/删掉
修改/更改 提高/提升 减少/降低 方法/办法 区别/差别 意思/含义 喜欢/喜爱 好处/益处 原因/缘故 使用/用
照片/相片 电脑/计算机 孩子/小孩 医生/大夫 妈妈/母亲 爸爸/父亲 开心/高兴 漂亮/好看 马上/立刻
查询/查看 取消/撤销 挑选/选择 治疗/医治 制作/做 一般/通常 现在/目前 需要/要 没有/没 无法/不能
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


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


#: What stands on either side of these can be exchanged without changing the meaning.
SYMMETRIC = _words("and or vs vs. versus & 和 与 跟 或 或者 还是 、")
#: English words that may relate two things both ways, so that no label is safe.
MUTUAL = _words("different differ similar compared compare same married with between like")
#: Chinese words that give two things different roles. In English, any other word is taken to.
DIRECTED = _words("到 比 去 至 飞 给 转 换 对 被 变成 转成 换成 转到 改成 属于 喜欢 影响 打败")
#: A phrase that begins with one of these can stand at either end of a sentence.
MOVABLE = _words("in on at after before during since if when until")

POLITE_ENGLISH = ("Quick question: {}?", "{}, please?", "{}? Thanks!", "Hi, {}?", "So {}?")
POLITE_CHINESE = ("请问{}", "谁知道{}", "想问一下，{}", "求助，{}", "{}啊", "{}呢？", "{}，谢谢")
