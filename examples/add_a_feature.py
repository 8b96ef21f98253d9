from structlearn import GridEnergy, StructuredSVM
from structlearn.datasets import make_gp_images
from structlearn.features import bias, contrast, unary


@unary
def redness(image):  # (H, W, 3) -> (H, W): evidence for the object
    return image[..., 0] - image[..., 1]


images, masks = make_gp_images(30, random_state=0)
images = [image + mask[..., None] * [0.3, 0, 0] for image, mask in zip(images, masks, strict=True)]
svm = StructuredSVM(GridEnergy([redness, bias, contrast])).fit(images[:20], masks[:20])
print(svm.feature_names_, svm.coef_, svm.score(images[20:], masks[20:]))
