package dev.punctual.spring.internal.actuator.page;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.punctual.spring.internal.actuator.SchedulingEndpoint;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.MimeType;
import org.springframework.util.StringUtils;
import org.springframework.web.util.HtmlUtils;

/**
 * Serves the page and its files. The page holds no task data: it reads the other endpoints, so their exposure and
 * security are the only ones that matter. Every address in it is relative, which makes it indifferent to base paths,
 * ports and proxies. Scripts and styles are files of their own, which an application's {@code default-src 'self'} allows.
 */
@WebEndpoint(id = PageEndpoint.ID, defaultAccess = Access.READ_ONLY)
public class PageEndpoint {

    static final String ID = "schedulingui";
    static final String HTML = "text/html";
    static final String FOLDER = "dev/punctual/spring/internal/actuator/page/";

    private static final Pattern ASSET = Pattern.compile("[a-z-]+\\.(js|css|svg)");
    private static final Map<String, String> TYPES =
            Map.of("js", "text/javascript", "css", "text/css", "svg", "image/svg+xml");
    private static final Pattern BLANK = Pattern.compile("\\{\\{(\\w+)}}");

    private final Supplier<PathMappedEndpoints> endpoints;
    private final String application;

    /** The endpoints are asked for late, because this is one of them. */
    PageEndpoint(Supplier<PathMappedEndpoints> endpoints, String application) {
        this.endpoints = endpoints;
        this.application = application;
    }

    @ReadOperation(produces = HTML)
    public WebEndpointResponse<byte[]> page() {
        return render("", "");
    }

    /** Serves a file, or with no file the page itself, for an address that ends in a slash. */
    @ReadOperation(produces = {"text/javascript", "text/css", "image/svg+xml", HTML})
    public WebEndpointResponse<byte[]> asset(@Selector(match = Selector.Match.ALL_REMAINING) String... file) {
        return file.length == 0 ? render("../", "", "") : serve(String.join("/", file));
    }

    private static WebEndpointResponse<byte[]> serve(String file) {
        ClassPathResource resource = resource(file);
        if (!ASSET.matcher(file).matches() || !resource.exists()) {
            return new WebEndpointResponse<>(WebEndpointResponse.STATUS_NOT_FOUND);
        }
        return reply(read(resource), Objects.requireNonNull(TYPES.get(StringUtils.getFilenameExtension(file))));
    }

    WebEndpointResponse<byte[]> render(String csrfHeader, String csrfToken) {
        return render("./", csrfHeader, csrfToken);
    }

    /** The prefix leads from the requested address to the folder in which the page's own address lies. */
    private WebEndpointResponse<byte[]> render(String prefix, String csrfHeader, String csrfToken) {
        Map<String, String> values = Map.of(
                "application",
                application,
                "assets",
                addressOf(prefix, ID),
                "scheduling",
                addressOf(prefix, SchedulingEndpoint.ID),
                "forecast",
                addressOf(prefix, "schedulingforecast"),
                "csrfHeader",
                csrfHeader,
                "csrfToken",
                csrfToken);
        String page = BLANK.matcher(read(resource("index.html")))
                .replaceAll(blank -> escape(Objects.requireNonNull(values.get(blank.group(1)))));
        return reply(page, HTML);
    }

    /** Returns an endpoint's address as seen from the page's, or nothing if it is not exposed. */
    private String addressOf(String prefix, String id) {
        String path = rootPath(id);
        if (path.isEmpty()) {
            return "";
        }
        return prefix + "../".repeat(StringUtils.countOccurrencesOf(rootPath(ID), "/")) + path;
    }

    private String rootPath(String id) {
        String path = endpoints.get().getRootPath(EndpointId.of(id));
        return path == null ? "" : StringUtils.trimLeadingCharacter(path, '/');
    }

    private static String escape(String text) {
        return Matcher.quoteReplacement(HtmlUtils.htmlEscape(text));
    }

    private static WebEndpointResponse<byte[]> reply(String text, String type) {
        return new WebEndpointResponse<>(text.getBytes(UTF_8), new MimeType(MimeType.valueOf(type), UTF_8));
    }

    private static ClassPathResource resource(String file) {
        return new ClassPathResource(FOLDER + file, PageEndpoint.class.getClassLoader());
    }

    private static String read(ClassPathResource resource) {
        try {
            return resource.getContentAsString(UTF_8);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
