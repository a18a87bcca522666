"""Every number that was chosen for the method, and not learned from the user's ratings."""

from dataclasses import dataclass

from raterfuse.settings import Settings


@dataclass(frozen=True, kw_only=True)
class Constants(Settings):
    """A fit carries its own, so that it fuses new clips in the same way after the defaults have changed."""

    name: str = "2027-01"  # give a new one whenever a default below changes

    # Reading a trace
    compare_hz: float = 2.0  # hands are slow: raters are compared at about this rate
    slope_blur_s: float = 1.0  # slopes are taken after a Gaussian blur of this standard deviation
    fade_s: float = 3.0  # a rater's weight fades out and in over this long around a gap
    dropout_s: float = 2.0  # a rater who is missing for no longer still bounds the result

    # The size of a rater's moves
    even_out: float = 0.8  # how far sizes are evened out within each clip, besides over the corpus
    smallest_size: float = 0.1  # of the typical rater's: an untouched slider's jitter must not be blown up

    # Weights. z is Fisher's z of a rater's agreement with the others.
    slope_share: float = 0.4  # of the agreement; the rest is the correlation of the traces themselves
    evidence_s: float = 6.0  # seconds of ratings that are worth one independent observation
    spread_at_chance: float = 0.1  # the prior standard deviation of z among raters who hardly agree
    spread_per_z: float = 0.7  # its growth with the agreement of the panel's better raters
    clip_spread: float = 0.2  # how much one rater's z varies from clip to clip, relative to that
    weight_floor: float = 0.5  # added to each weight, so that a panel with no agreement gives equal weights
    moving_s: float = 10.0  # a rater who moves for this long in a clip has half the weight of a busy one

    # Inversion
    inverted_z: float = 0.2  # z must be this far below zero
    inverted_log_odds: float = 3.0  # odds of 20 to 1 against being as upright as the better raters
    inverted_by_chance: float = 0.05  # the share of panels of unrelated raters in which someone may pass
    close_z: float = 0.8  # no test against chance is needed where the better raters agree this closely
    opposed_z: float = 0.45  # and the rater's own z is this far below zero

    # Lags
    lag_blur_s: float = 2.5  # wider than for agreement: a jittery hand hides its timing in sharper slopes
    fine_blur_s: float = 0.5  # for a stimulus so quick that the wide blur wipes it out
    fine_advantage: float = 4.0  # the fine blur is used if its lags are this many times more precise
    lag_prior_s: float = 1.0  # the scale of a Student's t prior, with 3 degrees of freedom, on a lag
    timing_s: float = 4.0  # seconds of ratings that are worth one independent observation of timing
    block_s: float = 6.0  # slips of timing that are further apart than this count as independent
    short_s: float = 60.0  # a recording this short shows only half of the variance of its slips
    usual_spread_s: float = 0.4  # the median of a log-normal prior on the standard deviation of the lags
    lag_share_of_clip: float = 0.2  # no rater is moved against the others by more than this

    # The estimate of the shared lag
    shift_per_spread: float = 2.5  # times the standard deviation of the raters' lags
    stray_lag_s: float = 2.0  # a few raters who are this far from the typical one are not counted in it
    unseen_spread_s: float = 0.12  # lags too uncertain to show a spread are taken to hide up to this much
    longest_shift_s: float = 1.0
    shift_step_s: float = 0.5  # the estimate is no finer, and a shift by part of a sample blurs quick moves
    shift_share_of_mean_clip: float = 1 / 30  # a shift drops a clip's start; an estimate may drop no more
    shift_share_of_clip: float = 0.1  # of any one clip, so that only a very short one leaves the common clock

    # Measuring the shared lag
    false_alarms: float = 0.01  # how often unrelated features may pass for related ones
    followed_r: float = 0.5  # below this correlation with a calibration trace, a lag there means nothing

    # The filter. The first four hold for raters who do not agree at all, and matter less as they agree.
    pooled_octaves: float = 1.0  # over which frequency bands are pooled
    low_pass_s: float = 4.0  # the time constant of the low-pass filter that is the prior
    low_pass_gain: float = 0.8
    low_pass_weight: float = 300.0  # the prior counts as this many Fourier coefficients in a band
    sharp_deviations: float = 2.5  # a move is sharp where the filter takes this many times its usual part

    # Levels
    unbiased_clips: float = 3.0  # a rater's bias starts from this many clips without any
    usual_error_clips: float = 5.0  # their error in levels starts from this many clips at the usual error

    # The band
    band_window_s: float = 5.0  # over which the scatter of a moment is measured
    band_prior_raters: float = 2.0  # the corpus's scatter counts as this many further raters
    band_freedom: float = 5.0  # degrees of freedom that the corpus and the neighbouring moments add
