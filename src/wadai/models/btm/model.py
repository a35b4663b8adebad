"""The Biterm Topic Model as a scikit-learn estimator."""

from wadai.models.base import TopicModel
from wadai.models.btm.topics import BitermTopics


class BTM(TopicModel, BitermTopics):
    """The Biterm Topic Model (Cheng et al. 2014), fitted by SCVB0 (Awaya et al. 2016).

    Parameters
    ----------
    n_topics : The number of topics, K.
    alpha : The prior count of each topic, α; by default 50 / K.
    beta : The prior count of each word in each topic, β.
    learn_alpha : Whether to learn a separate α for each topic.
    n_passes : Passes over the biterms. By default 40, or fewer if there are very many, and
        more if there are few for each word.
    batch_size : Biterms drawn for each batch, as published; 1 is the original SCVB0. By default
        nothing is drawn, and each step takes whole documents and has size 1.
    segment_size : Distinct biterms of a batch that make one step; by default all.
    step_offset, step_decay : τ and κ of the step size (τ + step)^−κ, for drawn batches and for
        `partial_fit`. By default τ is 1 + 1000 / (the biterms in a step).
    random_state : The seed. It gives the same model on any number of threads.
    n_jobs : Threads; by default all cores.
    verbose : Whether to show progress bars.

    Attributes
    ----------
    components_ : φ, topics × words. After `fit`, topics are in order of weight.
    topic_weights_ : θ, each topic's share of the biterms.
    alpha_ : α for each topic.
    word_topic_counts_ : N_wk, words × topics.
    vocabulary_ : The words, if fitted on token lists.
    """

    transform = BitermTopics.transform  # `set_output` wraps only a class's own method
