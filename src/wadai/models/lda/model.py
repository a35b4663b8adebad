"""Sparse LDA as a scikit-learn estimator."""

from wadai.models.base import TopicModel
from wadai.models.lda.topics import DirichletTopics


class SparseLDA(TopicModel, DirichletTopics):
    """Latent Dirichlet allocation, at a cost for each word that hardly grows with the topics.

    The fit is `n_sweeps` of collapsed Gibbs sampling, then `n_steps` of sparse stochastic
    inference (Mimno et al. 2012). By default it is the first alone. The published method is the
    second alone: `n_sweeps=0, n_steps=1000, batch_size=1000, max_length=None`.

    Parameters
    ----------
    n_topics : The number of topics, K.
    alpha : The prior count of each topic in a document, α; by default 5 / K.
    beta : The prior count of each word in each topic, β. By default the sweeps learn it, from 0.01.
    learn_alpha : Whether to learn a separate α for each topic.
    n_sweeps : Gibbs sweeps over all documents; by default 160, or down to 40 for a large corpus.
    n_steps : Stochastic steps, each on `batch_size` documents that are swept `batch_sweeps` times.
    step_offset, step_decay : τ and κ of the step size (τ + step)^−κ. By default τ makes the first
        step half the batch's share of the documents.
    max_length : A longer document is thinned to an even sample of this many words; None for never.
    random_state : The seed. It gives the same model on any number of threads.
    n_jobs : Threads; by default all cores.
    verbose : Whether to show progress bars.

    Attributes
    ----------
    word_topic_counts_ : λ − β, a sparse words × topics matrix.
    components_ : φ, topics × words, made dense on each use. `fit` orders the topics by weight.
    topic_weights_ : Each topic's share of the words.
    alpha_, beta_ : The priors, as learnt.
    vocabulary_ : The words, if fitted on token lists.
    """

    transform = DirichletTopics.transform  # `set_output` wraps only a class's own method
