from .accounts.attributes import Attributes as Attributes
from .accounts.inference import infer_attributes as infer_attributes
from .api.analysis import analyze as analyze
from .api.analysis import forget as forget
from .api.analysis import update as update
from .api.result import Result as Result
from .api.result import load as load
from .api.selection import select_topics as select_topics
from .core.errors import WadaiError as WadaiError
from .detect.table import detect_bursts as detect_bursts
from .models.btm.model import BTM as BTM
from .models.lda.model import SparseLDA as SparseLDA
from .models.tagged.model import CDTM as CDTM
from .models.tagged.model import NATM as NATM
from .models.tagged.model import CorrLDA as CorrLDA
from .read.spool import read_posts as read_posts
from .read.users import read_users as read_users
from .report.build import build_report as build_report
from .text.tokenizer import Tokenizer as Tokenizer
from .themes.volumes import topic_volumes as topic_volumes

__version__: str
from .accounts.network import Network as Network
from .api.network import story_network as story_network
