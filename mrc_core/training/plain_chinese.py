"""The patterns and words from which plain Chinese passages are made."""

from mrc_core.training.plain import Grammar, Kind, listed

_ACTION = Kind(
    statements=(
        "{who}{did}了{thing}。",
        "{who}在{place}{did}了{thing}。",
        "{time}，{who}{did}了{thing}。",
        "{who}{time}在{place}{did}了{thing}。",
        "因为{reason}，{who}{did}了{thing}。",
        "{thing}是{who}{time}{did}的。",
        "{who}帮{whom}{did}了{thing}，然后就走了。",
    ),
    questions={
        "who": ("谁{did}了{thing}？", "{thing}是谁{did}的？", "是谁{did}的？"),
        "thing": ("{who}{did}了什么？", "{who}{did}的是什么东西？", "{who}{did}了啥？"),
        "place": ("{who}在哪里{did}了{thing}？", "{who}是在哪儿{did}的？"),
        "time": ("{who}什么时候{did}了{thing}？", "{thing}是何时{did}的？"),
        "reason": ("{who}为什么{did}了{thing}？",),
    },
)
_MEETING = Kind(
    statements=("{who}{met}了{whom}。", "{time}，{who}{met}了{whom}。", "{whom}被{who}{met}了。"),
    questions={"who": ("谁{met}了{whom}？",), "whom": ("{who}{met}了谁？", "谁被{met}了？")},
)
_PERSON = Kind(
    statements=(
        "{who}住在{place}。",
        "{who}今年{age}。",
        "{who}是一名{job}，住在{place}。",
        "{who}今年{age}，在{place}当{job}。",
        "{who}有{number}{things}。",
        "{who}喜欢{hobby}，家里有{number}{things}。",
    ),
    questions={
        "who": ("谁住在{place}？", "谁是{job}？", "谁有{things}？", "谁喜欢{hobby}？"),
        "place": ("{who}住在哪里？", "{who}在哪？", "{who}在什么地方？"),
        "age": ("{who}多大了？", "{who}今年几岁？", "{who}的年龄是多少？"),
        "job": ("{who}是做什么的？", "{who}的职业是什么？"),
        "number": ("{who}有多少{things}？", "有多少{things}？"),
        "hobby": ("{who}喜欢什么？", "{who}的爱好是什么？"),
    },
)
_OBJECT = Kind(
    statements=(
        "{item}是{colour}的。",
        "{item}放在{place}。",
        "{colour}的{item}卖{price}。",
        "{who}花{price}买了{colour}的{item}。",
        "我的{item}是在{place}买的，花了{price}。",
    ),
    questions={
        "colour": ("{item}是什么颜色的？", "{item}什么颜色？"),
        "place": ("{item}在哪里？", "{item}在哪儿？"),
        "price": ("{item}多少钱？", "{item}的价格是多少？"),
        "item": ("什么是{colour}的？",),
    },
)

_SURNAMES = "王李张刘陈杨黄赵周吴徐孙马朱胡郭何高罗郑"
_GIVEN_NAMES = listed("伟, 芳, 娜, 敏, 静, 强, 磊, 洋, 勇, 秀英, 建国, 志明, 雨桐, 子轩, 佳怡")
_ITEMS = listed("""
    自行车, 手机, 电脑, 雨伞, 钥匙, 杯子, 椅子, 桌子, 外套, 帽子, 相机, 地图, 花瓶, 钱包, 书包,
    台灯, 风筝, 吉他, 手表, 眼镜, 箱子, 毛巾, 车票, 蛋糕, 窗户, 汽车, 足球, 词典, 镜子, 沙发
""")

CHINESE = Grammar(
    kinds=(_ACTION, _ACTION, _MEETING, _PERSON, _OBJECT),
    words={
        "who": [
            *(surname + name for surname in _SURNAMES for name in _GIVEN_NAMES),
            *(before + surname for surname in _SURNAMES for before in "小老"),
            *listed("小红, 小刚, 小丽, 阿杰, 妈妈, 爸爸, 姐姐, 爷爷, 班长, 汤姆, 安娜") * 10,
        ],
        "whom": listed("小美, 小军, 阿芳, 奶奶, 哥哥, 妹妹, 邻居, 同桌, 宋老师, 唐先生, 约翰"),
        "did": listed("""
            买, 卖, 借, 丢, 洗, 画, 做, 修好, 找到, 拿走, 打开, 弄坏, 带来, 捡到, 送来, 订, 搬走,
            收起
        """),
        "met": listed("邀请, 批评, 表扬, 打败, 救, 骗, 吵醒, 拦住, 认出, 选中"),
        "item": _ITEMS,
        "thing": _ITEMS,
        "things": listed("猫, 孩子, 苹果, 铅笔, 房间, 朋友, 学生, 玩具"),
        "place": listed("""
            北京, 上海, 成都, 西安, 广州, 南京, 巴黎, 东京, 学校, 公园, 超市, 厨房, 图书馆,
            火车站, 办公室, 楼下, 教室, 医院
        """),
        "time": listed("""
            昨天, 今天早上, 昨晚, 上周, 星期一, 周五下午, 三点, 晚上八点, 去年, 五月, 1998年,
            2015年, 两天前, 春节前
        """),
        "reason": listed("下雨了, 天太冷, 时间不够, 客人要来, 价格便宜, 明天要考试, 没有别人在"),
        "job": listed("医生, 老师, 司机, 厨师, 护士, 律师, 记者, 工程师, 农民, 警察"),
        "hobby": listed("游泳, 唱歌, 画画, 下棋, 跑步, 看电影, 打篮球, 钓鱼"),
        "age": [f"{age}岁" for age in (*range(5, 80), "八", "十二", "二十", "三十五", "六十")],
        "number": listed("两个, 三个, 四个, 五个, 七个, 十个, 十二个, 2个, 8个, 30个"),
        "colour": listed("黑色, 蓝色, 绿色, 灰色, 粉色, 紫色, 红色, 白色, 黄色"),
        "price": listed("五元, 十块钱, 二十元, 35元, 99块, 200元, 1500元, 三千元"),
    },
    space="",
)
